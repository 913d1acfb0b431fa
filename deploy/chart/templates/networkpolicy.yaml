{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "sluice.name" $ }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "sluice.labels" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    # Only the web pods listen here.
    - ports: [{port: 3000}]
      from: {{- toYaml .webFrom | nindent 8 }}
    {{- with .metricsFrom }}
    - ports: [{port: 9090}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53}]
    # GitHub, the models and what tasks may reach. The exceptions are private networks and the clouds' metadata services.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 168.63.129.16/32, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
    {{- $blobs := lower $.Values.settings.blobUrl }}
    {{- if regexMatch "[?&]role=pod" $blobs }}
    # EKS Pod Identity
    - to: [{ipBlock: {cidr: 169.254.170.23/32}}, {ipBlock: {cidr: "fd00:ec2::23/128"}}]
      ports: [{port: 80}]
    {{- else if regexMatch "[?&]role=machine" $blobs }}
    # EC2's metadata service
    - to: [{ipBlock: {cidr: 169.254.169.254/32}}, {ipBlock: {cidr: "fd00:ec2::254/128"}}]
      ports: [{port: 80}]
    {{- end }}
    {{- with concat .redis .egress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
