//go:build envtest

package differential

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/base/kube"
)

func webhooks() http.Handler {
	mux := http.NewServeMux()
	admit := func(path string, decide func(*http.Request, *admissionv1.AdmissionRequest, *admissionv1.AdmissionResponse)) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			var review admissionv1.AdmissionReview
			if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
			decide(r, review.Request, review.Response)
			w.Header().Set("Content-Type", runtime.ContentTypeJSON)
			_, _ = w.Write(encode(review))
		})
	}
	admit("/deny", func(_ *http.Request, _ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		response.Allowed, response.Result = false, &metav1.Status{Message: "not today"}
	})
	admit("/invalid", func(_ *http.Request, _ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		response.Allowed, response.Result = false, &metav1.Status{Code: 422, Reason: metav1.StatusReasonInvalid, Message: "too big", Details: &metav1.StatusDetails{
			Causes: []metav1.StatusCause{{Type: metav1.CauseTypeFieldValueInvalid, Field: "spec.size"}},
		}}
	})
	admit("/stranger", func(_ *http.Request, _ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		response.UID = "another"
	})
	admit("/describe", func(_ *http.Request, request *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		response.Warnings = []string{
			fmt.Sprint(request.Operation, " ", request.Name, " ", request.Namespace, " ", request.SubResource, " dry run ", *request.DryRun),
			fmt.Sprint(request.Kind, request.Resource, *request.RequestKind, *request.RequestResource),
			"object " + summary(request.Object.Raw), "old " + summary(request.OldObject.Raw), "options " + summary(request.Options.Raw),
		}
	})
	// The annotation "trail" shows which of these were called, in what order.
	admit("/trail/{mark}", func(r *http.Request, request *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		object, _ := kube.Decode(request.Object.Raw)
		response.PatchType = ptr.To(admissionv1.PatchTypeJSONPatch)
		response.Patch = fmt.Appendf(nil, `[{"op":"add","path":"/metadata/annotations","value":{"trail":%q}}]`, object.GetAnnotations()["trail"]+r.PathValue("mark"))
	})
	admit("/set/{field}/{value}", func(r *http.Request, _ *admissionv1.AdmissionRequest, response *admissionv1.AdmissionResponse) {
		response.PatchType = ptr.To(admissionv1.PatchTypeJSONPatch)
		response.Patch = fmt.Appendf(nil, `[{"op":"add","path":"/%s","value":%s}]`, strings.ReplaceAll(r.PathValue("field"), ".", "/"), r.PathValue("value"))
	})
	mux.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "broken", http.StatusInternalServerError) })
	mux.HandleFunc("/convert", convert)
	return mux
}

func summary(raw []byte) string {
	if len(raw) == 0 {
		return "none"
	}
	object, err := kube.Decode(raw)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(object.GroupVersionKind(), " uid ", object.GetUID() != "", " revision ", object.GetResourceVersion() != "", " generation ", object.GetGeneration(),
		" managers ", len(object.GetManagedFields()), " ", object.Object["spec"], " ", object.Object["status"])
}

// convert calls spec.size of v1 spec.amount in v2, and refuses a size of 13.
func convert(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	from, to := "amount", "size"
	if strings.HasSuffix(review.Request.DesiredAPIVersion, "/v2") {
		from, to = to, from
	}
	for _, raw := range review.Request.Objects {
		object, _ := kube.Decode(raw.Raw)
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		if value, found, _ := unstructured.NestedInt64(object.Object, "spec", from); value == 13 {
			review.Response.Result = metav1.Status{Status: metav1.StatusFailure, Message: "unlucky"}
		} else if found {
			unstructured.RemoveNestedField(object.Object, "spec", from)
			_ = unstructured.SetNestedField(object.Object, value, "spec", to)
		}
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
	}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_, _ = w.Write(encode(review))
}
