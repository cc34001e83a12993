package apiserver

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
)

const ownAudience = "https://kubernetes.default.svc"

// claims is the payload of a token: an unsigned JWT that only this server's TokenReview accepts.
type claims struct {
	Subject   string    `json:"sub"`
	Audiences []string  `json:"aud"`
	Expiry    int64     `json:"exp"`
	UID       types.UID `json:"uid"`
}

func (c *call) issueToken(request *authenticationv1.TokenRequest) error {
	account := c.stored()
	if account == nil {
		return apierrors.NewNotFound(c.kind.Resource(), c.name)
	}
	seconds := ptr.Deref(request.Spec.ExpirationSeconds, 3600)
	if seconds < 600 {
		return c.invalid(field.Invalid(field.NewPath("spec", "expirationSeconds"), seconds, "may not specify a duration less than 10 minutes"))
	}
	if len(request.Spec.Audiences) == 0 {
		request.Spec.Audiences = []string{ownAudience}
	}
	request.Name, request.Namespace, request.UID, request.CreationTimestamp = c.name, c.namespace, account.Meta().UID, metav1.Now()
	request.Spec.ExpirationSeconds = &seconds
	issued := claims{Subject: serviceaccount.MakeUsername(c.namespace, c.name), Audiences: request.Spec.Audiences, Expiry: time.Now().Unix() + seconds, UID: request.UID}
	encode := base64.RawURLEncoding.EncodeToString
	request.Status.Token = encode([]byte(`{"alg":"none"}`)) + "." + encode(store.Must(json.Marshal(issued))) + "."
	request.Status.ExpirationTimestamp = metav1.Unix(issued.Expiry, 0)
	return nil
}

func (c *call) reviewToken(review *authenticationv1.TokenReview) error {
	if review.Spec.Token == "" {
		return apierrors.NewBadRequest("token is required for TokenReview in authentication")
	}
	review.Status = authenticationv1.TokenReviewStatus{Error: "invalid bearer token"}
	_, rest, _ := strings.Cut(review.Spec.Token, ".")
	payload, _ := base64.RawURLEncoding.DecodeString(strings.TrimSuffix(rest, "."))
	var given claims
	_ = json.Unmarshal(payload, &given) // What does not parse names no account.
	namespace, name, _ := serviceaccount.SplitUsername(given.Subject)
	wanted := review.Spec.Audiences
	if len(wanted) == 0 {
		wanted = []string{ownAudience}
	}
	shared := slices.DeleteFunc(given.Audiences, func(audience string) bool { return !slices.Contains(wanted, audience) })
	account := c.store.Get(corev1.Resource("serviceaccounts"), namespace, name)
	if account != nil && account.Meta().UID == given.UID && len(shared) > 0 && time.Now().Unix() < given.Expiry {
		review.Status = authenticationv1.TokenReviewStatus{Authenticated: true, Audiences: shared, User: authenticationv1.UserInfo{
			Username: given.Subject, UID: string(given.UID), Groups: append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated),
		}}
	}
	return nil
}
