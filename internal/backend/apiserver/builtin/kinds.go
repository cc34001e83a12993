// Package builtin describes the stable built-in kinds to the in-memory API server.
package builtin

import (
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	eventsv1 "k8s.io/api/events/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagemigrationv1 "k8s.io/api/storagemigration/v1"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// Kinds returns the built-in kinds in discovery's order.
func Kinds() []*strategy.Kind { return kinds() }

var kinds = sync.OnceValue(func() []*strategy.Kind {
	var (
		core           = corev1.SchemeGroupVersion
		apps           = appsv1.SchemeGroupVersion
		authentication = authenticationv1.SchemeGroupVersion
		authorization  = authorizationv1.SchemeGroupVersion
		batch          = batchv1.SchemeGroupVersion
		certificates   = certificatesv1.SchemeGroupVersion
		networking     = networkingv1.SchemeGroupVersion
		policy         = policyv1.SchemeGroupVersion
		rbac           = rbacv1.SchemeGroupVersion
		storage        = storagev1.SchemeGroupVersion
		admission      = admissionv1.SchemeGroupVersion
		resource       = resourcev1.SchemeGroupVersion
		flowcontrol    = flowcontrolv1.SchemeGroupVersion

		all        = category("all")
		extensions = category("api-extensions")
		createOnly = verbs("create")
		proxyVerbs = []string{"create", "delete", "get", "patch", "update"}
	)
	event := define(core, "events", eventRules(), short("ev"))
	newEvent := define(eventsv1.SchemeGroupVersion, "events", newEventRules(), short("ev"))
	relate(convertEvent, event, newEvent)
	autoscaler := define(autoscalingv2.SchemeGroupVersion, "horizontalpodautoscalers", autoscalerRules(), short("hpa"), all, status)
	oldAutoscaler := define(autoscalingv1.SchemeGroupVersion, "horizontalpodautoscalers", oldAutoscalerRules(), short("hpa"), all, status)
	relate(convertAutoscaler, autoscaler, oldAutoscaler)

	return []*strategy.Kind{
		define(core, "bindings", plain[*corev1.Binding](), createOnly),
		define(core, "componentstatuses", plain[*corev1.ComponentStatus](), clusterScoped, short("cs"), verbs("get", "list")),
		define(core, "configmaps", configMapRules(), short("cm")),
		define(core, "endpoints", endpointsRules(), short("ep"),
			deprecated("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice")),
		event,
		define(core, "limitranges", limitRangeRules(), short("limits")),
		define(core, "namespaces", namespaceRules(), clusterScoped, short("ns"), status,
			verbs("create", "delete", "get", "list", "patch", "update", "watch")),
		define(core, "nodes", nodeRules(), clusterScoped, short("no"),
			action("proxy", core.WithKind("NodeProxyOptions"), proxyVerbs...)),
		define(core, "persistentvolumeclaims", claimRules(), short("pvc"), status),
		define(core, "persistentvolumes", volumeRules(), clusterScoped, short("pv"), status),
		define(core, "pods", podRules(), short("po"), all, status,
			action("attach", core.WithKind("PodAttachOptions"), "create", "get"),
			action("binding", core.WithKind("Binding"), "create"),
			action("eviction", policy.WithKind("Eviction"), "create"),
			action("exec", core.WithKind("PodExecOptions"), "create", "get"),
			action("log", core.WithKind("Pod"), "get"),
			action("portforward", core.WithKind("PodPortForwardOptions"), "create", "get"),
			action("proxy", core.WithKind("PodProxyOptions"), proxyVerbs...)),
		define(core, "podtemplates", podTemplateRules()),
		define(core, "replicationcontrollers", replicationControllerRules(), short("rc"), all, status),
		define(core, "resourcequotas", quotaRules(), short("quota"), status),
		define(core, "secrets", secretRules()),
		define(core, "serviceaccounts", serviceAccountRules(), short("sa"),
			action("token", authentication.WithKind("TokenRequest"), "create")),
		define(core, "services", serviceRules(), short("svc"), all, status,
			action("proxy", core.WithKind("ServiceProxyOptions"), proxyVerbs...)),

		define(apps, "controllerrevisions", controllerRevisionRules()),
		define(apps, "daemonsets", daemonSetRules(), short("ds"), all, status),
		define(apps, "deployments", deploymentRules(), short("deploy"), all, status),
		define(apps, "replicasets", replicaSetRules(), short("rs"), all, status),
		define(apps, "statefulsets", statefulSetRules(), short("sts"), all, status),
		newEvent,
		define(authentication, "selfsubjectreviews", plain[*authenticationv1.SelfSubjectReview](), clusterScoped, createOnly),
		define(authentication, "tokenreviews", plain[*authenticationv1.TokenReview](), clusterScoped, createOnly),
		define(authorization, "localsubjectaccessreviews", plain[*authorizationv1.LocalSubjectAccessReview](), createOnly),
		define(authorization, "selfsubjectaccessreviews", plain[*authorizationv1.SelfSubjectAccessReview](), clusterScoped, createOnly),
		define(authorization, "selfsubjectrulesreviews", plain[*authorizationv1.SelfSubjectRulesReview](), clusterScoped, createOnly),
		define(authorization, "subjectaccessreviews", plain[*authorizationv1.SubjectAccessReview](), clusterScoped, createOnly),
		autoscaler,
		oldAutoscaler,
		define(batch, "cronjobs", cronJobRules(), short("cj"), all, status),
		define(batch, "jobs", jobRules(), all, status),
		define(certificates, "certificatesigningrequests", signingRequestRules(), clusterScoped, short("csr"), status),
		define(certificates, "clustertrustbundles", plain[*certificatesv1.ClusterTrustBundle](), clusterScoped),
		define(certificates, "podcertificaterequests", plain[*certificatesv1.PodCertificateRequest](), status),
		define(networking, "ingressclasses", ingressClassRules(), clusterScoped),
		define(networking, "ingresses", ingressRules(), short("ing"), status),
		define(networking, "ipaddresses", anyName[*networkingv1.IPAddress](), clusterScoped, short("ip")),
		define(networking, "networkpolicies", networkPolicyRules(), short("netpol")),
		define(networking, "servicecidrs", plain[*networkingv1.ServiceCIDR](), clusterScoped, status),
		define(policy, "poddisruptionbudgets", disruptionBudgetRules(), short("pdb"), status),
		define(rbac, "clusterrolebindings", clusterRoleBindingRules(), clusterScoped),
		define(rbac, "clusterroles", clusterRoleRules(), clusterScoped),
		define(rbac, "rolebindings", roleBindingRules()),
		define(rbac, "roles", roleRules()),
		define(storage, "csidrivers", driverRules(), clusterScoped),
		define(storage, "csinodes", plain[*storagev1.CSINode](), clusterScoped, returnsDeleted, status),
		define(storage, "csistoragecapacities", plain[*storagev1.CSIStorageCapacity]()),
		define(storage, "storageclasses", storageClassRules(), clusterScoped, short("sc")),
		define(storage, "volumeattachments", plain[*storagev1.VolumeAttachment](), clusterScoped, status, returnsDeleted),
		define(storage, "volumeattributesclasses", plain[*storagev1.VolumeAttributesClass](), clusterScoped, short("vac"), returnsDeleted),
		define(admission, "mutatingadmissionpolicies", specGeneration[*admissionv1.MutatingAdmissionPolicy](), clusterScoped, extensions),
		define(admission, "mutatingadmissionpolicybindings", specGeneration[*admissionv1.MutatingAdmissionPolicyBinding](), clusterScoped, extensions),
		define(admission, "mutatingwebhookconfigurations", mutatingWebhookRules(), clusterScoped, extensions),
		define(admission, "validatingadmissionpolicies", specGeneration[*admissionv1.ValidatingAdmissionPolicy](), clusterScoped, extensions, status),
		define(admission, "validatingadmissionpolicybindings", specGeneration[*admissionv1.ValidatingAdmissionPolicyBinding](), clusterScoped, extensions),
		define(admission, "validatingwebhookconfigurations", validatingWebhookRules(), clusterScoped, extensions),
		define(schedulingv1.SchemeGroupVersion, "priorityclasses", priorityClassRules(), clusterScoped, short("pc")),
		define(coordinationv1.SchemeGroupVersion, "leases", leaseRules()),
		define(nodev1.SchemeGroupVersion, "runtimeclasses", runtimeClassRules(), clusterScoped),
		define(discoveryv1.SchemeGroupVersion, "endpointslices", endpointSliceRules()),
		define(resource, "deviceclasses", specGeneration[*resourcev1.DeviceClass](), clusterScoped, returnsDeleted),
		define(resource, "devicetaintrules", specGeneration[*resourcev1.DeviceTaintRule](), clusterScoped, status),
		define(resource, "resourceclaims", plain[*resourcev1.ResourceClaim](), status, returnsDeleted),
		define(resource, "resourceclaimtemplates", plain[*resourcev1.ResourceClaimTemplate](), returnsDeleted),
		define(resource, "resourceslices", specGeneration[*resourcev1.ResourceSlice](), clusterScoped, returnsDeleted),
		define(flowcontrol, "flowschemas", specGeneration[*flowcontrolv1.FlowSchema](), clusterScoped, status),
		define(flowcontrol, "prioritylevelconfigurations", specGeneration[*flowcontrolv1.PriorityLevelConfiguration](), clusterScoped, status),
		define(storagemigrationv1.SchemeGroupVersion, "storageversionmigrations", plain[*storagemigrationv1.StorageVersionMigration](), clusterScoped, status),
	}
})
