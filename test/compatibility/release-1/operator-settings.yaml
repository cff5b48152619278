# Uses every key that release 1 knows.
version: 1
replicas: 3
progressDeadlineSeconds: 300
labels: {tier: apps}
podAnnotations: {prometheus.io/scrape: "true"}
probes:
  readiness: {httpGet: {path: /ready, port: http}}
  liveness: {tcpSocket: {port: http}, periodSeconds: 30}
  startup: {tcpSocket: {port: http}, failureThreshold: 60}
resources:
  requests: {cpu: 0.25, memory: 128Mi}
  limits: {cpu: 2, memory: 1Gi}
podSecurityContext: {runAsNonRoot: true}
securityContext: {readOnlyRootFilesystem: true}
imagePullSecrets: [registry]
env: {REGION: eu-west}
openTelemetry:
  endpoint: http://collector.example.com:4318
  protocol: http/protobuf
  attributes: {deployment.environment: prod eu}
