{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.enabled }}
{{- $name := include "onbeat.name" . }}
{{- $labels := merge (dict) $monitoring.labels (include "onbeat.labels" . | fromYaml) | toYaml }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "onbeat.selector" (list . "operator") | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ $monitoring.interval }}
      # A scrape takes time for each job, and Prometheus' usual 10 s would report a busy operator as down.
      scrapeTimeout: {{ $monitoring.interval }}
      # A job's `namespace` must not be replaced by the operator's.
      honorLabels: true
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ $name }}-executors
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  namespaceSelector:
    {{- if .Values.watchNamespaces }}
    matchNames: {{ toJson .Values.watchNamespaces }}
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchExpressions:
      - {key: onbeat.dev/pool, operator: Exists}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ $monitoring.interval }}
      # Any team can run such a pod. It must not speak for the operator, and so silence the alerts of others.
      metricRelabelings:
        - {action: drop, sourceLabels: [__name__], regex: "onbeat_(job|pool|store|operator)_.*"}
{{- if $monitoring.rules.enabled }}
{{- $file := .Files.Get "files/alerts.yaml" | replace "> 3600" (printf "> %d" (int $monitoring.rules.blockedAfterSeconds)) }}
{{- $rules := list }}
{{- $known := list }}
{{- range (first (fromYaml $file).groups).rules }}
{{- $known = append $known .alert }}
{{- if not (has .alert $monitoring.rules.disabled) }}
{{- $rules = append $rules (set . "labels" (merge (dict) $monitoring.rules.labels .labels)) }}
{{- end }}
{{- end }}
{{- range $monitoring.rules.disabled }}
{{- if not (has . $known) }}
{{- fail (printf "monitoring.rules.disabled: %s is unknown: use one of %s" . (join ", " $known)) }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  groups:
    - name: onbeat
      rules: {{- toYaml $rules | nindent 8 }}
{{- end }}
{{- if $monitoring.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "onbeat.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  onbeat.json: {{ .Files.Get "files/dashboard.json" | fromJson | toJson | quote }}
{{- end }}
{{- end }}
