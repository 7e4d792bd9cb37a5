# Gives each replica a name, as in action-sensor-0.action-sensor. Each has its own console, so nothing is balanced.
apiVersion: v1
kind: Service
metadata:
  name: action-sensor
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: action-sensor }
  ports:
    - { name: http, port: 8556 }
