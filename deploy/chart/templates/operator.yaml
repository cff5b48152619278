{{- if .Values.operator.enabled }}
{{- $it := dict "root" $ "part" "operator" }}
{{- $operator := .Values.operator }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "slipway.metadata" $it | nindent 2 }}
data:
  settings.yaml: |
    {{- toYaml $operator.settings | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "slipway.metadata" $it | nindent 2 }}
spec:
  replicas: {{ $operator.replicas }}
  selector:
    matchLabels:
      {{- include "slipway.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "slipway.selector" $it | nindent 8 }}
      annotations: {{ toJson $operator.podAnnotations }}
    spec:
      {{- include "slipway.pod" $it | nindent 6 }}
      containers:
        - {{- include "slipway.container" $it | nindent 10 }}
          args: [operator]
          ports:
            - {name: http, containerPort: 8080}
          env:
            - {name: SLIPWAY_HOST, value: 0.0.0.0}
            - {name: SLIPWAY_OPERATOR_PORT, value: "8080"}
            - {name: SLIPWAY_OPERATOR_SETTINGS, value: /etc/slipway/settings.yaml}
            - {name: SLIPWAY_OPERATOR_LEASE, value: {{ .Release.Namespace }}/{{ include "slipway.name" $it }}}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          volumeMounts:
            - {name: settings, mountPath: /etc/slipway, readOnly: true}
      volumes:
        - name: settings
          configMap: {name: {{ include "slipway.name" $it }}}
{{- end }}
