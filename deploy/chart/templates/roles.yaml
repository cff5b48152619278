{{- range $name, $role := .Files.Get "roles.yaml" | fromYaml }}
{{- $rules := list }}
{{- if $role.onKinds }}
{{- range $.Values.kinds }}
{{- $crd := splitn "." 2 . }}
{{- $rules = append $rules (dict "apiGroups" (list (default "" $crd._1)) "resources" (list $crd._0) "verbs" $role.onKinds) }}
{{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
rules:
  {{- concat $rules $role.rules (ternary $.Values.portal.extraRules list (eq $name "portal-platform")) | toYaml | nindent 2 }}
{{- end }}

{{- $roles := dict "portal" (dict "portal" .Values.portal.namespaces "portal-platform" list) }}
{{- $_ := set $roles "operator" (dict "operator" list "operator-election" (list .Release.Namespace)) }}
{{- range $part, $namespacesByRole := $roles }}
{{- if (get $.Values $part).enabled }}
{{- $it := dict "root" $ "part" $part }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "slipway.metadata" $it | nindent 2 }}
  annotations: {{ toJson (get $.Values $part).serviceAccountAnnotations }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" (include "slipway.name" $it) "namespace" $.Release.Namespace) }}
{{- range $role, $namespaces := $namespacesByRole }}
{{- include "slipway.bindings" (dict "root" $ "name" $role "role" $role "subjects" $subjects "namespaces" $namespaces) }}
{{- end }}
{{- end }}
{{- end }}

{{- range .Values.access }}
{{- $subjects := list }}
{{- range $kind, $names := dict "Group" .groups "User" .users }}
{{- range $names }}
{{- $subjects = append $subjects (dict "apiGroup" "rbac.authorization.k8s.io" "kind" $kind "name" .) }}
{{- end }}
{{- end }}
{{- /* A binding's role cannot be changed, so its name follows its content rather than its place in the list. */}}
{{- $name := printf "%s-%s" .role (toJson $subjects | sha256sum | trunc 8) }}
{{- include "slipway.bindings" (dict "root" $ "name" $name "role" .role "subjects" $subjects "namespaces" .namespaces) }}
{{- end }}
