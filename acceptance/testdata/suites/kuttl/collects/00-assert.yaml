apiVersion: apps/v1
kind: Deployment
status: {readyReplicas: 1}
