# A Dask cluster for statefulset.yaml's miner, which reads the ConfigMap below when it next starts.
apiVersion: v1
kind: ConfigMap
metadata:
  name: streamminer-dask
data:
  STREAMMINER_CLUSTER: tcp://dask-scheduler:8786
---
apiVersion: v1
kind: Service
metadata:
  name: dask-scheduler
spec:
  selector: {app: streamminer-dask, role: scheduler}
  ports:
    - {name: dask, port: 8786}
---
# Dask runs any code that it is sent, so only the miner and Dask's own pods may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: streamminer-dask
spec:
  podSelector:
    matchLabels: {app: streamminer-dask}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app, operator: In, values: [streamminer, streamminer-dask]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dask-scheduler
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: streamminer-dask, role: scheduler}
  template:
    metadata:
      labels: {app: streamminer-dask, role: scheduler}
    spec:
      # Kubernetes would otherwise set STREAMMINER_* variables that are not options.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scheduler
          image: streamminer:0.1.0
          command: [dask, scheduler, --host=0.0.0.0, --port=8786, --no-dashboard, "--dashboard-address=127.0.0.1:0"]
          readinessProbe:
            tcpSocket: {port: 8786}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/streamminer}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dask-worker
spec:
  replicas: 4
  selector:
    matchLabels: {app: streamminer-dask, role: worker}
  template:
    metadata:
      labels: {app: streamminer-dask, role: worker}
    spec:
      # Kubernetes would otherwise set STREAMMINER_* variables that are not options.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: streamminer:0.1.0
          command:
            - dask
            - worker
            - tcp://dask-scheduler:8786
            - --nthreads=2
            # All of the limit below. Dask's default is only its threads' share of the node's cores.
            - --memory-limit=1.0
            - --no-dashboard
            - --dashboard-address=127.0.0.1:0
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/streamminer}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
