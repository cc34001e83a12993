package builtin

import (
	"crypto/tls"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

var dataPath = field.NewPath("data")

func configMapRules() strategy.Rules[*corev1.ConfigMap] {
	return strategy.Rules[*corev1.ConfigMap]{
		Validate: judge((*problems).configMap),
		Columns:  columns("Data", "Age"),
		Cells:    func(c *corev1.ConfigMap) []any { return []any{int64(len(c.Data) + len(c.BinaryData)), age(c)} },
	}
}

func (p *problems) configMap(configMap, old *corev1.ConfigMap) {
	binaryPath := field.NewPath("binaryData")
	if old != nil && valueOf(old.Immutable) {
		p.frozen(field.NewPath("immutable"), configMap.Immutable, old.Immutable)
		p.frozen(dataPath, configMap.Data, old.Data)
		p.frozen(binaryPath, configMap.BinaryData, old.BinaryData)
	}
	for _, key := range sortedKeys(configMap.BinaryData) {
		if _, twice := configMap.Data[key]; twice {
			p.invalid(dataPath.Key(key), key, "duplicate of key present in binaryData")
		}
	}
	if checkKeys(p, dataPath, configMap.Data)+checkKeys(p, binaryPath, configMap.BinaryData) > corev1.MaxSecretSize {
		p.add(field.TooLong(field.NewPath(""), "", corev1.MaxSecretSize))
	}
}

func (p *problems) frozen(at *field.Path, value, old any) {
	if !equality.Semantic.DeepEqual(value, old) {
		p.forbidden(at, "field is immutable when `immutable` is set")
	}
}

// checkKeys checks that keys can be file names, and returns the size of the values.
func checkKeys[V string | []byte](p *problems, at *field.Path, data map[string]V) (size int) {
	for _, key := range sortedKeys(data) {
		p.invalid(at.Key(key), key, validation.IsConfigMapKey(key)...)
		size += len(data[key])
	}
	return size
}

func secretRules() strategy.Rules[*corev1.Secret] {
	return strategy.Rules[*corev1.Secret]{
		Default: func(secret *corev1.Secret) {
			orValue(&secret.Type, corev1.SecretTypeOpaque)
			for key, value := range secret.StringData {
				if secret.Data == nil {
					secret.Data = map[string][]byte{}
				}
				secret.Data[key] = []byte(value)
			}
			secret.StringData = nil
		},
		Validate: judge((*problems).secret),
		Warn: func(secret, _ *corev1.Secret) []string {
			if secret.Type != corev1.SecretTypeTLS {
				return nil
			}
			if _, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]); err != nil {
				return []string{err.Error()}
			}
			return nil
		},
		Fields:  func(secret *corev1.Secret) fields.Set { return fields.Set{"type": string(secret.Type)} },
		Columns: columns("Type", "Data", "Age"),
		Cells: func(secret *corev1.Secret) []any {
			return []any{string(secret.Type), int64(len(secret.Data)), age(secret)}
		},
	}
}

func (p *problems) secret(secret, old *corev1.Secret) {
	if old != nil {
		p.immutable(field.NewPath("type"), secret.Type, old.Type)
	}
	if old != nil && valueOf(old.Immutable) {
		p.frozen(field.NewPath("immutable"), secret.Immutable, old.Immutable)
		p.frozen(dataPath, secret.Data, old.Data)
	}
	if checkKeys(p, dataPath, secret.Data) > corev1.MaxSecretSize {
		p.add(field.TooLong(dataPath, "", corev1.MaxSecretSize))
	}
	switch secret.Type {
	case corev1.SecretTypeServiceAccountToken:
		p.present(field.NewPath("metadata", "annotations").Key(corev1.ServiceAccountNameKey), secret.Annotations[corev1.ServiceAccountNameKey])
	case corev1.SecretTypeDockercfg:
		p.registryLogin(secret, corev1.DockerConfigKey)
	case corev1.SecretTypeDockerConfigJson:
		p.registryLogin(secret, corev1.DockerConfigJsonKey)
	case corev1.SecretTypeBasicAuth:
		p.anyKey(secret, corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey)
	case corev1.SecretTypeSSHAuth:
		p.present(dataPath.Key(corev1.SSHAuthPrivateKey), string(secret.Data[corev1.SSHAuthPrivateKey]))
	case corev1.SecretTypeTLS:
		p.anyKey(secret, corev1.TLSCertKey)
		p.anyKey(secret, corev1.TLSPrivateKeyKey)
	}
}

// anyKey reports whether a Secret has one of the keys that its type needs.
func (p *problems) anyKey(secret *corev1.Secret, keys ...string) bool {
	for _, key := range keys {
		if _, found := secret.Data[key]; found {
			return true
		}
	}
	for _, key := range keys {
		p.required(dataPath.Key(key), "")
	}
	return false
}

func (p *problems) registryLogin(secret *corev1.Secret, key string) {
	if !p.anyKey(secret, key) {
		return
	}
	if err := json.Unmarshal(secret.Data[key], new(map[string]any)); err != nil {
		p.invalid(dataPath.Key(key), "<secret contents redacted>", err.Error())
	}
}

func serviceAccountRules() strategy.Rules[*corev1.ServiceAccount] {
	return strategy.Rules[*corev1.ServiceAccount]{
		ReturnsDeleted: true,
		Prepare: func(account, _ *corev1.ServiceAccount) {
			for i, secret := range account.Secrets {
				account.Secrets[i] = corev1.ObjectReference{Name: secret.Name}
			}
		},
		Columns: columns("Age"), Cells: func(account *corev1.ServiceAccount) []any { return []any{age(account)} },
	}
}
