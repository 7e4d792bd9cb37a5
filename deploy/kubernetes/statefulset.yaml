apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: action-sensor
spec:
  serviceName: action-sensor
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: action-sensor }
  template:
    metadata:
      labels: { app.kubernetes.io/name: action-sensor }
    spec:
      automountServiceAccountToken: false
      # A service's variables would begin with ACTION_SENSOR_, and be taken for settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: action-sensor }
      containers:
        - name: sensor
          image: action-sensor
          env:
            - { name: ACTION_SENSOR_CONFIG, value: /etc/action-sensor/sensor.toml }
            - name: ACTION_SENSOR_NAME # its last number says which replica this is
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            - { name: ACTION_SENSOR_SHARE__REPLICAS, value: "1" } # kustomization.yaml fills it in
          envFrom:
            - secretRef: { name: action-sensor }
          ports:
            - { name: http, containerPort: 8556 }
          startupProbe: # a first start may download the models
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 180
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { cpu: "4", memory: 4Gi } # the sensor sizes its threads by this limit
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: settings, mountPath: /etc/action-sensor, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: settings
          configMap: { name: action-sensor }
        - name: tmp
          emptyDir: { sizeLimit: 1Gi }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi } # the default limits of the journal and the clips, and the models
