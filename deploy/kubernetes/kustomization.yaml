apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [statefulset.yaml, service.yaml]

images:
  - name: action-sensor
    newName: registry.example.com/action-sensor
    newTag: 0.3.0

# Change the number here, never with `kubectl scale`: every replica must know it.
replicas:
  - name: action-sensor
    count: 3

replacements:
  - source: { kind: StatefulSet, fieldPath: spec.replicas }
    targets:
      - select: { kind: StatefulSet }
        fieldPaths: ["spec.template.spec.containers.0.env.[name=ACTION_SENSOR_SHARE__REPLICAS].value"]

# Its name ends in a hash of the file, so an edit restarts the replicas.
configMapGenerator:
  - name: action-sensor
    files: [sensor.toml]
