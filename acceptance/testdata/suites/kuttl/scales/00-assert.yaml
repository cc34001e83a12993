apiVersion: apps/v1
kind: Deployment
metadata: {name: front}
status: {readyReplicas: 2}
