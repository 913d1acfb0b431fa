{{/* It leaves room for a role's name. */}}
{{- define "sluice.name" -}}
{{ ternary .Release.Name (print .Release.Name "-sluice") (contains "sluice" .Release.Name) | trunc 56 | trimSuffix "-" }}
{{- end }}

{{- define "sluice.labels" -}}
app.kubernetes.io/name: sluice
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Without REDIS_URL each pod would start a Redis of its own, and lose its events. This address stops it instead. */}}
{{- define "sluice.settings" -}}
{{ merge (deepCopy .Values.settings) (dict "redisUrl" "unix:///no-secret-has-REDIS_URL") | toYaml }}
{{- end }}
