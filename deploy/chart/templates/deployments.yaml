{{- range $role := list "web" "worker" }}
{{- $own := get $.Values $role }}
{{- $labels := print (include "sluice.labels" $) "\napp.kubernetes.io/component: " $role | fromYaml }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "sluice.name" $ }}-{{ $role }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels: {{- toYaml $labels | nindent 6 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {{- merge (dict) $labels $own.podLabels | toYaml | nindent 8 }}
      {{- /* Sluice reads its settings once, so a change must replace the pods. */}}
      annotations: {{- merge (dict "checksum/settings" (include "sluice.settings" $ | sha256sum)) $own.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "sluice.name" $ }}
      enableServiceLinks: false
      imagePullSecrets: {{- toYaml $.Values.imagePullSecrets | nindent 8 }}
      # A worker takes up to 20 s to push its tasks' work and store their sessions.
      terminationGracePeriodSeconds: 60
      {{- if eq ($own.securityContext.procMount | toString) "Unmasked" }}
      # Kubernetes unmasks /proc only in a user namespace.
      hostUsers: false
      {{- end }}
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
      containers:
        - name: sluice
          image: {{ $.Values.image | quote }}
          args: [serve]
          envFrom:
            {{- range $.Values.secrets }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          env:
            - {name: SLUICE_ROLES, value: {{ $role }}}
            - {name: SLUICE_CONFIG, value: /etc/sluice/server.yml}
            - {name: SLUICE_DATA_DIR, value: /var/lib/sluice}
            - {name: SLUICE_LISTEN, value: ":3000"}
            - {name: SLUICE_METRICS_LISTEN, value: ":9090"}
            {{- with $own.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9090}
            {{- if eq $role "web" }}
            - {name: http, containerPort: 3000}
          lifecycle:
            # Webhooks still arrive until every proxy has heard that the pod is ending.
            preStop:
              sleep: {seconds: 10}
            {{- end }}
          # Nothing answers while a store is upgraded.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 300
          # A restart would stop the tasks, and a busy worker can be slow to answer.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml $own.resources | nindent 12 }}
          securityContext:
            {{- $closed := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) }}
            {{- mergeOverwrite $closed $own.securityContext | toYaml | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/sluice, readOnly: true}
            - {name: data, mountPath: /var/lib/sluice}
            - {name: tmp, mountPath: /tmp}
            {{- with $own.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: settings
          configMap: {name: {{ include "sluice.name" $ }}}
        - name: data
          {{- $own.dataVolume | default (dict "emptyDir" dict) | toYaml | nindent 10 }}
        - {name: tmp, emptyDir: {}}
        {{- with $own.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      nodeSelector: {{- toYaml $own.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml $own.tolerations | nindent 8 }}
      affinity: {{- toYaml $own.affinity | nindent 8 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- toYaml $labels | nindent 14 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "sluice.name" $ }}-{{ $role }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  # No pod is ready while Redis is down, which must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml $labels | nindent 6 }}
{{- end }}
