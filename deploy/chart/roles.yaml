# Every right that Slipway holds or ships. The chart and the sandbox both make a ClusterRole of each entry.
# `onKinds` are the verbs on the kinds that the portal offers.

# Bound everywhere, or in `portal.namespaces`.
portal:
  onKinds: [get, list, watch]
  rules:
    - apiGroups: [""]
      resources: [services, pods, events]
      verbs: [get, list, watch]
    - apiGroups: [""]
      resources: [resourcequotas, limitranges]
      verbs: [list]
    - apiGroups: [""]
      resources: [pods/log]
      verbs: [get]
    - apiGroups: [apps]
      resources: [deployments, replicasets, statefulsets, daemonsets]
      verbs: [get, list, watch]
    - apiGroups: [batch]
      resources: [jobs]
      verbs: [get, list, watch]

# Always bound everywhere: what describes the platform rather than a team's workloads.
portal-platform:
  rules:
    - apiGroups: [""]
      resources: [namespaces]
      verbs: [get, list, watch]
    # What the operator publishes, from which the portal works out a service's Deployment.
    - apiGroups: [""]
      resources: [configmaps]
      resourceNames: [slipway-settings-in-effect]
      verbs: [get, list, watch]
    - apiGroups: [apiextensions.k8s.io]
      resources: [customresourcedefinitions]
      verbs: [get, list, watch]
    - apiGroups: [admissionregistration.k8s.io]
      resources:
        - validatingadmissionpolicies
        - validatingadmissionpolicybindings
        - validatingwebhookconfigurations
        - mutatingwebhookconfigurations
        - mutatingadmissionpolicies
        - mutatingadmissionpolicybindings
      verbs: [get, list, watch]
    - apiGroups: [templates.gatekeeper.sh]
      resources: [constrainttemplates]
      verbs: [get, list, watch]
    # Each template defines a kind of constraint, so these cannot be named.
    - apiGroups: [constraints.gatekeeper.sh]
      resources: ["*"]
      verbs: [get, list, watch]
    - apiGroups: [config.gatekeeper.sh]
      resources: [configs]
      verbs: [get, list, watch]
    - apiGroups: [mutations.gatekeeper.sh]
      resources: [assign, assignimage, assignmetadata, modifyset]
      verbs: [get, list, watch]
    - apiGroups: [policies.kyverno.io]
      resources:
        - validatingpolicies
        - namespacedvalidatingpolicies
        - mutatingpolicies
        - namespacedmutatingpolicies
        - imagevalidatingpolicies
        - namespacedimagevalidatingpolicies
        - policyexceptions
      verbs: [get, list, watch]
    - apiGroups: [kyverno.io]
      resources: [clusterpolicies, policies]
      verbs: [get, list, watch]
    - apiGroups: [argoproj.io]
      resources: [applications, applicationsets]
      verbs: [get, list, watch]
    - apiGroups: [kustomize.toolkit.fluxcd.io]
      resources: [kustomizations]
      verbs: [get, list, watch]
    - apiGroups: [source.toolkit.fluxcd.io]
      resources: [gitrepositories]
      verbs: [get, list, watch]
    # A review is a question: nothing is stored.
    - apiGroups: [authorization.k8s.io]
      resources: [subjectaccessreviews]
      verbs: [create]
    - apiGroups: [authentication.k8s.io]
      resources: [tokenreviews]
      verbs: [create]

operator:
  rules:
    - apiGroups: [platform.example.io]
      resources: [microservices]
      verbs: [list, watch]
    - apiGroups: [platform.example.io]
      resources: [microservices/status]
      verbs: [patch]
    # Needed to set blockOwnerDeletion where the cluster enforces owner reference permissions.
    - apiGroups: [platform.example.io]
      resources: [microservices/finalizers]
      verbs: [update]
    - apiGroups: [apps]
      resources: [deployments]
      verbs: [get, list, watch, create, patch]
    - apiGroups: [""]
      resources: [services]
      verbs: [get, list, watch, create, patch]
    - apiGroups: [""]
      resources: [pods]
      verbs: [list, watch]
    - apiGroups: [policy]
      resources: [poddisruptionbudgets]
      verbs: [get, list, watch, create, patch, delete]
    - apiGroups: [autoscaling]
      resources: [horizontalpodautoscalers]
      verbs: [get, list, watch, create, patch, delete]
    - apiGroups: [networking.k8s.io]
      resources: [ingresses]
      verbs: [get, list, watch, create, patch, delete]
    - apiGroups: [gateway.networking.k8s.io]
      resources: [httproutes]
      verbs: [get, list, watch, create, patch, delete]

# Bound in the operator's own namespace.
operator-election:
  rules:
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [get, create, update]
    # It publishes the settings in effect. An apply names its object, so even the right to create can be limited to this one.
    - apiGroups: [""]
      resources: [configmaps]
      resourceNames: [slipway-settings-in-effect]
      verbs: [get, create, patch]

# For people and pipelines. Kubernetes grants nothing for `propose`; only the portal asks about it.
viewer:
  onKinds: [get, list, watch]
  rules: []

proposer:
  onKinds: [get, list, watch, propose]
  rules:
    - apiGroups: [""]
      resources: [pods/log]
      verbs: [get]
