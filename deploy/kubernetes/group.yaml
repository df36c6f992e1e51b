# Miners that share a keyed topic through a consumer group. Their state is in Kafka, so they need
# no volume, and any number up to the topic's partitions can run. The secret is statefulset.yaml's.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamminer-group
spec:
  replicas: 3
  selector:
    matchLabels: {app: streamminer-group}
  template:
    metadata:
      labels: {app: streamminer-group}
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
          command:
            - streamminer
            - run
            - kafka://kafka:9092/sales
            - --group=store-miners
            - --key-by=key
            - --window=1h
            - --every=5m
            - --threads=2
            - --to=kafka://kafka:9092/store-snapshots
            - --http=0.0.0.0:8080
            - --log-format=json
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
      volumes:
        - {name: data, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
