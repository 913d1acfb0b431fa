# See docs/kubernetes.md.

# The image that you built from the Dockerfile, with its tag or digest.
image: ""
imagePullSecrets: []

# The names of Secrets whose keys become variables: REDIS_URL, the App's secrets and the models' keys.
secrets: []

# The server's settings file, as in docs/settings.md. It needs appId, publicUrl and blobUrl.
# The chart sets roles, listen, metricsListen and dataDir itself.
settings: {}

serviceAccount:
  annotations: {}

web:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  securityContext:
    seccompProfile: {type: RuntimeDefault}
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

worker:
  replicas: 2
  resources:
    requests: {cpu: 2, memory: 8Gi, ephemeral-storage: 40Gi}
  # bubblewrap needs no capability, but these three put the pod at the Pod Security level "privileged".
  securityContext:
    seccompProfile: {type: Unconfined} # the default profile forbids new namespaces
    appArmorProfile: {type: Unconfined} # the default profile forbids mounts
    procMount: Unmasked # a /proc with masked parts can't be mounted anew
  # The source of the data folder's volume, which holds only caches and running tasks. The default is an emptyDir.
  dataVolume: {}
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# An Ingress for the host of settings.publicUrl.
ingress:
  enabled: false
  className: ""
  annotations: {}
  tlsSecret: ""

networkPolicy:
  enabled: true
  # The peers that may reach the web pods' pages and webhooks. With none listed, all may.
  webFrom: []
  # The peers that may read metrics. With none listed, none may.
  metricsFrom: []
  # The rules that reach Redis. Narrow them to its address.
  redis:
    - ports: [{port: 6379}, {port: 6380}, {port: 26379}]
  # More rules. DNS and all public addresses are open without them.
  egress: []
