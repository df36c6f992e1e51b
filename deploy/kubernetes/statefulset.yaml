# One miner with a durable state folder. Set the broker's address and the image, then:
#   kubectl create secret generic streamminer --from-literal=http-token=$(openssl rand -hex 16)
#   kubectl apply -f deploy/kubernetes/statefulset.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: streamminer
data:
  streamminer.toml: |
    source = "kafka://kafka:9092/sales"
    to = "kafka://kafka:9092/snapshots"
    dead_letter = "kafka://kafka:9092/rejects"
    state = "/var/lib/streamminer/state"
    window = "1h"
    every = "5m"
    retain = "30d"
    top = 100
    threads = 2
    http = "0.0.0.0:8080"
    # The Service's names. In another namespace, replace "default".
    http_hosts = ["streamminer", "streamminer.default", "streamminer.default.svc", "streamminer.default.svc.cluster.local"]
    log_format = "json"
---
apiVersion: v1
kind: Service
metadata:
  name: streamminer
spec:
  clusterIP: None
  # The dashboard and metrics matter most while the miner is not ready.
  publishNotReadyAddresses: true
  selector: {app: streamminer}
  ports:
    - {name: http, port: 8080}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: streamminer
spec:
  serviceName: streamminer
  # A second replica would publish every snapshot again. To share the work, see group.yaml.
  replicas: 1
  selector:
    matchLabels: {app: streamminer}
  template:
    metadata:
      labels: {app: streamminer}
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
        - name: miner
          image: streamminer:0.1.0
          command: [streamminer, run, --config, /etc/streamminer/streamminer.toml]
          envFrom:
            - configMapRef: {name: streamminer-dask, optional: true}
          env:
            - name: STREAMMINER_HTTP_TOKEN
              valueFrom:
                secretKeyRef: {name: streamminer, key: http-token}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/streamminer}
            - {name: scratch, mountPath: /tmp}
            - {name: config, mountPath: /etc/streamminer, readOnly: true}
      volumes:
        - {name: scratch, emptyDir: {}}
        - name: config
          configMap: {name: streamminer}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
