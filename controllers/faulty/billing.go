package faulty

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// The controllers in this file keep an account with an external service.

const (
	idempotencyKey    = "Idempotency-Key"
	accountAnnotation = "faulty.example.com/account"
)

var billing = mock.Service{Routes: []mock.Route{
	{
		Name: "open", Request: "POST /v1/accounts", Effect: true, IdempotencyKey: idempotencyKey,
		Replies: []scenario.Reply{{Status: http.StatusCreated, JSON: map[string]any{"id": "acct-${CALL}"}}},
	},
	{Name: "close", Request: "DELETE /v1/accounts/{id}", Replies: []scenario.Reply{{JSON: map[string]any{"id": "${path.id}"}}}},
}}

// bill calls the billing service, and returns the ID of the account concerned.
func (r *reconciler) bill(ctx context.Context, method, path string, header http.Header) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.env.MockURL("billing")+path, nil)
	if err != nil {
		return "", err
	}
	request.Header = header
	response, err := r.env.HTTPClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return "", fmt.Errorf("billing answered %s", response.Status)
	}
	var account struct{ ID string }
	err = json.NewDecoder(response.Body).Decode(&account)
	return account.ID, err
}

// openAccount opens an account unless the Widget has one. The key makes a repeat harmless for as
// long as the Widget keeps its UID, and the annotation outlives a restore, which the UID does not.
func (r *reconciler) openAccount(ctx context.Context, widget *v1alpha1.Widget, useKey, annotate bool) error {
	account := widget.Status.Account
	if annotate {
		account = widget.Annotations[accountAnnotation]
	}
	if account == "" {
		header := http.Header{}
		if useKey {
			header.Set(idempotencyKey, string(widget.UID))
		}
		var err error
		if account, err = r.bill(ctx, http.MethodPost, "/v1/accounts", header); err != nil {
			return err
		}
	}
	if annotate && widget.Annotations[accountAnnotation] != account {
		metav1.SetMetaDataAnnotation(&widget.ObjectMeta, accountAnnotation, account)
		if err := r.Update(ctx, widget); err != nil {
			return err
		}
	}
	return r.setStatus(ctx, widget, v1alpha1.WidgetStatus{Account: account})
}

func (r *reconciler) callThenRecord(ctx context.Context, widget *v1alpha1.Widget) error {
	return r.openAccount(ctx, widget, !r.faulty, true)
}

func (r *reconciler) recordInStatus(ctx context.Context, widget *v1alpha1.Widget) error {
	return r.openAccount(ctx, widget, true, !r.faulty)
}

func (r *reconciler) keepAccount(ctx context.Context, widget *v1alpha1.Widget) error {
	return r.openAccount(ctx, widget, true, true)
}

// closeAccount is a finalizer that needs the user's Secret, which may have been deleted first.
func (r *reconciler) closeAccount(ctx context.Context, widget *v1alpha1.Widget) error {
	credentials := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Spec.Source}}
	found, err := r.find(ctx, credentials)
	account := widget.Annotations[accountAnnotation]
	switch {
	case err != nil || account == "":
		return err
	case !found && r.faulty:
		return fmt.Errorf("secret %s is missing", credentials.Name)
	case !found:
		r.env.Logger.Info("leaving the account open, as its credentials are gone", "account", account)
		return nil
	}
	_, err = r.bill(ctx, http.MethodDelete, "/v1/accounts/"+account, http.Header{"Authorization": {"Bearer " + string(credentials.Data["token"])}})
	return err
}
