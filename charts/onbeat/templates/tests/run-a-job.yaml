{{- /* `helm test` passes once a job of its own, in a pool of its own, has had a successful run. */}}
{{- /* They all have the name of the pod, since Helm 4.2.0's `test --logs` fails unless every hook's name is a pod's. */}}
{{- $name := printf "%s-test" (include "onbeat.name" .) }}
{{- $namespace := first .Values.watchNamespaces | default .Release.Namespace }}
{{- define "onbeat.testMetadata" -}}
name: {{ index . 0 }}
namespace: {{ index . 1 | quote }}
annotations:
  helm.sh/hook: test
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
apiVersion: onbeat.dev/v1alpha1
kind: ExecutorPool
metadata: {{- include "onbeat.testMetadata" (list $name $namespace) | nindent 2 }}
spec: {replicas: 1}
---
apiVersion: onbeat.dev/v1alpha1
kind: ScheduledJob
metadata: {{- include "onbeat.testMetadata" (list $name $namespace) | nindent 2 }}
spec:
  schedule: "@every 2s"
  maxRuns: 5
  executorPoolName: {{ $name }}
  exec: {command: [/bin/true]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "onbeat.testMetadata" (list $name .Release.Namespace) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "onbeat.testMetadata" (list $name $namespace) | nindent 2 }}
rules:
  - apiGroups: [onbeat.dev]
    resources: [scheduledjobs]
    resourceNames: [{{ $name }}]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "onbeat.testMetadata" (list $name $namespace) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name | quote }} }
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "onbeat.selector" (list . "test") | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-weight: "1"
    # It stays, for `helm test --logs`.
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  serviceAccountName: {{ $name }}
  securityContext: {{- include "onbeat.podSecurity" 65532 | nindent 4 }}
  {{- include "onbeat.placement" (list . .Values.operator) | nindent 2 }}
  containers:
    - name: test
      image: {{ include "onbeat.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      command:
        - python3
        - -c
        - | {{- .Files.Get "files/await_success.py" | trim | nindent 10 }}
      args: [/apis/onbeat.dev/v1alpha1/namespaces/{{ $namespace }}/scheduledjobs/{{ $name }}]
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 64Mi}
      securityContext: {{- include "onbeat.containerSecurity" . | nindent 8 }}
