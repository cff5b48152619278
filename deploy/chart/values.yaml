# Built from deploy/Dockerfile, and pushed to a registry of yours.
image:
  repository: slipway
  # The chart's appVersion when empty.
  tag: ""
  pullSecrets: []

# The kinds that slipway.yaml offers, as plural.group, such as deployments.apps or configmaps.
# The portal may read them, and the viewer and proposer roles cover them.
kinds:
  - microservices.platform.example.io

portal:
  enabled: true
  replicas: 2
  # SLIPWAY_* variables. Until SLIPWAY_OIDC_ISSUER is among them, the portal is reachable only by kubectl port-forward.
  settings: {}
  # A Secret whose keys become variables, such as SLIPWAY_FORGE_TOKEN and SLIPWAY_SESSION_SECRET.
  variablesSecret: ""
  # A Secret whose keys become files in /etc/slipway, such as a GitHub App's key or a kubeconfig.
  filesSecret: ""
  # Where the portal may read resources and workloads. Everywhere when empty.
  namespaces: []
  # More rules for it, in all namespaces, such as for an admission policy's parameters.
  extraRules: []
  resources:
    requests: {cpu: 100m, memory: 384Mi}
    limits: {memory: 1Gi}
  # For workload identity, such as eks.amazonaws.com/role-arn.
  serviceAccountAnnotations: {}
  # Azure's workload identity needs azure.workload.identity/use: "true".
  podLabels: {}
  podAnnotations: {}
  podSecurityContext: {}
  nodeSelector: {}
  tolerations: []

ingress:
  enabled: false
  host: ""
  className: ""
  annotations: {}
  # Leave it empty where TLS ends before the ingress.
  tlsSecret: ""

operator:
  enabled: true
  replicas: 2
  # The platform's settings: see docs/operator.md.
  settings: {}
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
  serviceAccountAnnotations: {}
  podAnnotations: {}
  podSecurityContext: {}
  nodeSelector: {}
  tolerations: []

# Who may do what. An entry without namespaces holds everywhere.
#   - role: proposer
#     namespaces: [todo-dev, todo-prod]
#     groups: ["oidc:acme:todo-team"]
#     users: []
access: []
