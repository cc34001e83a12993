# The reference controllers as pods, from the manifests that they ship:
#
#   rehearse run --backend kind --config examples/deployed/rehearse.yaml scenarios/foo/create.yaml
apiVersion: rehearse/v1
kind: Project
controllers:
  foo:
    build: [../../hack/image.sh, foo-controller]
    image: foo-controller:dev
    manifests:
      - ../../controllers/foo/config/crd/bases
      - ../../controllers/foo/config/clientgo/account.yaml
      - ../../controllers/foo/config/clientgo/role.yaml
      - ../../controllers/foo/config/clientgo/deployment.yaml
  foo-runtime:
    build: [../../hack/image.sh, foo-runtime]
    image: foo-runtime:dev
    manifests:
      - ../../controllers/foo/config/crd/bases
      - ../../controllers/foo/config/runtime/account.yaml
      - ../../controllers/foo/config/runtime/role.yaml
      - ../../controllers/foo/config/runtime/manifests.yaml
      - ../../controllers/foo/config/runtime/deployment.yaml
  mailgun:
    build: [../../hack/image.sh, mailgun-controller]
    image: mailgun-controller:dev
    externalCRDs: [../../controllers/mailgun/config/clusterapi]
    manifests:
      - ../../controllers/mailgun/config/crd/bases
      - ../../controllers/mailgun/config/default/account.yaml
      - ../../controllers/mailgun/config/default/role.yaml
      - ../../controllers/mailgun/config/default/deployment.yaml
    env:
      MAILGUN_API_BASE: ${mocks.mail.url}
      MAILGUN_API_KEY: key-for-the-mock
      MAILGUN_DOMAIN: mg.example.com
      MAIL_RECIPIENT: ops@example.com
mocks:
  mail: {type: mailgun}
