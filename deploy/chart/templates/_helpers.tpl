{{/* Each of these takes (dict "root" $ "part" "portal"), or "operator". */}}

{{- define "slipway.name" -}}
{{ .root.Release.Name }}-{{ .part }}
{{- end }}

{{- define "slipway.selector" -}}
app.kubernetes.io/name: slipway
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .part }}
{{- end }}

{{- define "slipway.metadata" -}}
name: {{ include "slipway.name" . }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "slipway.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "slipway.pod" -}}
{{- $values := get .root.Values .part -}}
serviceAccountName: {{ include "slipway.name" . }}
# A Service named "slipway" would otherwise set SLIPWAY_PORT.
enableServiceLinks: false
# No user or group is named, because OpenShift refuses any but its own. Elsewhere the image's user applies.
securityContext: {{ mergeOverwrite (dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault")) ($values.podSecurityContext | default dict) | toJson }}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "slipway.selector" . | nindent 8 }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "slipway.container" -}}
name: {{ .part }}
image: {{ printf "%s:%s" .root.Values.image.repository (.root.Values.image.tag | default .root.Chart.AppVersion) | quote }}
resources: {{ toJson (get .root.Values .part).resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes (dict "root" $ "name" NAME "role" ROLE "subjects" LIST "namespaces" LIST). With no namespaces, the role holds everywhere. */}}
{{- define "slipway.bindings" -}}
{{- range $namespace := .namespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $.root.Release.Name }}-{{ $.name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $.root.Release.Name }}-{{ $.role }}}
subjects: {{ toJson $.subjects }}
{{- end }}
{{- end }}
