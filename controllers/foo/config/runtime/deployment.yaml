apiVersion: apps/v1
kind: Deployment
metadata: {name: foo-runtime, namespace: foo-system}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: foo-runtime}
  template:
    metadata:
      labels: {app.kubernetes.io/name: foo-runtime}
    spec:
      serviceAccountName: foo-runtime
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: foo-runtime:dev
          imagePullPolicy: IfNotPresent
          args: [--leader-elect, "--metrics-bind-address=:8080", "--health-probe-bind-address=:8081"]
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
            - {name: webhook, containerPort: 9443}
          volumeMounts:
            - {name: certificate, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            initialDelaySeconds: 15
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: certificate
          secret: {secretName: foo-runtime-tls}
---
apiVersion: v1
kind: Service
metadata: {name: foo-runtime, namespace: foo-system}
spec:
  selector: {app.kubernetes.io/name: foo-runtime}
  ports:
    - {port: 443, targetPort: webhook}
