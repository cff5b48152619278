{{- if .Values.portal.enabled }}
{{- $it := dict "root" $ "part" "portal" }}
{{- $portal := .Values.portal }}
{{- $signIn := $portal.settings.SLIPWAY_OIDC_ISSUER }}
{{- $defaults := dict "SLIPWAY_HOST" (ternary "0.0.0.0" "127.0.0.1" (not (empty $signIn))) "SLIPWAY_OPERATOR_NAMESPACE" .Release.Namespace }}
{{- if .Values.ingress.enabled }}
{{- $_ := required "An ingress needs sign-in: set portal.settings.SLIPWAY_OIDC_ISSUER." $signIn }}
{{- $_ := set $defaults "SLIPWAY_PUBLIC_URL" (printf "https://%s" (required "Set ingress.host." .Values.ingress.host)) }}
{{- end }}
{{- $settings := merge (dict "SLIPWAY_PORT" "3000") $portal.settings $defaults }}
{{- if $signIn }}
{{- $_ := required "Sign-in needs the portal's address: enable the ingress, or set portal.settings.SLIPWAY_PUBLIC_URL." $settings.SLIPWAY_PUBLIC_URL }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "slipway.metadata" $it | nindent 2 }}
spec:
  replicas: {{ $portal.replicas }}
  selector:
    matchLabels:
      {{- include "slipway.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "slipway.selector" $it | nindent 8 }}
        {{- range $name, $value := $portal.podLabels }}
        {{ quote $name }}: {{ quote $value }}
        {{- end }}
      annotations: {{ toJson $portal.podAnnotations }}
    spec:
      {{- include "slipway.pod" $it | nindent 6 }}
      containers:
        - {{- include "slipway.container" $it | nindent 10 }}
          args: [serve]
          ports:
            - {name: http, containerPort: 3000}
          env:
            {{- range $name, $value := $settings }}
            {{- if regexMatch "_(SECRET|TOKEN|NOTIFY_URL)$" $name }}
            {{- fail (printf "%s is a secret: put it in the Secret that portal.variablesSecret names." $name) }}
            {{- end }}
            {{- /* Helm reads every number as a float, and would print an App's ID as 1.234567e+06. */}}
            - name: {{ quote $name }}
              value: {{ if kindIs "float64" $value }}{{ toJson $value | quote }}{{ else if kindIs "slice" $value }}{{ join "," $value | quote }}{{ else }}{{ $value | default "" | quote }}{{ end }}
            {{- end }}
          {{- with $portal.variablesSecret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          {{- range $probe, $path := dict "startupProbe" "healthz" "livenessProbe" "healthz" "readinessProbe" "readyz" }}
          {{ $probe }}:
            {{- if $signIn }}
            httpGet: {path: /{{ $path }}, port: http}
            {{- else }}
            # The kubelet cannot reach the pod's loopback address.
            exec:
              command: [node, --eval, "fetch('http://127.0.0.1:3000/{{ $path }}').then(({ ok }) => process.exit(ok ? 0 : 1))"]
            {{- end }}
            periodSeconds: {{ ternary 20 5 (eq $probe "livenessProbe") }}
            timeoutSeconds: 5
            failureThreshold: {{ ternary 24 3 (eq $probe "startupProbe") }}
          {{- end }}
          lifecycle:
            # Requests keep arriving until the endpoints have dropped the pod.
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            {{- if $portal.filesSecret }}
            - {name: files, mountPath: /etc/slipway, readOnly: true}
            {{- end }}
      volumes:
        - {name: scratch, emptyDir: {}}
        {{- with $portal.filesSecret }}
        - name: files
          secret: {secretName: {{ quote . }}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "slipway.metadata" $it | nindent 2 }}
spec:
  selector:
    {{- include "slipway.selector" $it | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "slipway.metadata" $it | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "slipway.selector" $it | nindent 6 }}
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "slipway.metadata" $it | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "slipway.name" $it }}
                port: {name: http}
{{- end }}
{{- end }}
{{- end }}
