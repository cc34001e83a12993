//go:build acceptance && operators

package acceptance

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"time"
)

// writeSealed gives sealed-secrets a key, and a SealedSecret for each of two values.
func writeSealed(w *workspace) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	w.must(err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: time.Now(), NotAfter: time.Now().AddDate(1, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	w.must(err)
	encode := func(kind string, der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}) }
	w.write("sealed/key.json", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls",
  "metadata": {"name": "key", "labels": {"sealedsecrets.bitnami.com/sealed-secrets-key": "active"}}, "stringData": {"tls.key": %q, "tls.crt": %q}}`,
		encode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)), encode("CERTIFICATE", certificate)))
	w.write("rehearse.yaml", w.read("rehearse.yaml")+"    setup: [sealed/key.json]\n")

	for _, value := range []string{"first", "second"} {
		// The format is the length of an encrypted session key, that key, and the value encrypted with it.
		session := sha256.Sum256([]byte(rand.Text()))
		wrapped, wrapErr := rsa.EncryptOAEP(sha256.New(), rand.Reader, &key.PublicKey, session[:], nil)
		block, blockErr := aes.NewCipher(session[:])
		w.must(errors.Join(wrapErr, blockErr))
		gcm, err := cipher.NewGCM(block)
		w.must(err)
		sealed := append(binary.BigEndian.AppendUint16(nil, uint16(len(wrapped))), wrapped...)
		sealed = gcm.Seal(sealed, make([]byte, gcm.NonceSize()), []byte(value), nil)
		w.write("sealed/"+value+".json", fmt.Sprintf(`{"apiVersion": "bitnami.com/v1alpha1", "kind": "SealedSecret",
  "metadata": {"name": "login", "annotations": {"sealedsecrets.bitnami.com/cluster-wide": "true"}}, "spec": {"encryptedData": {"token": %q}}}`,
			base64.StdEncoding.EncodeToString(sealed)))
	}
}
