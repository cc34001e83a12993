package scaffold

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rehearse/rehearse/internal/launch/operator"
)

const (
	defaultWebhookPort = 9443
	webhookPortName    = "${WEBHOOK_PORT}"
)

var (
	// listening matches the names of settings for where a program listens, and not where it connects.
	listening = regexp.MustCompile(`(?i)(health|probe|metric|listen|bind|pprof|profil|webhook|diagnostic|readiness|liveness).*(addr|address|port)$|^(addr|address|port|listen|bind)$`)
	// anyInterface matches an address that only a listener can have.
	anyInterface = regexp.MustCompile(`^(?:0\.0\.0\.0|\[::\])?:(\d+)$`)
	loopback     = regexp.MustCompile(`^(?:127\.0\.0\.1|localhost):(\d+)$`)
	// setting matches a name and its value in YAML, JSON, TOML and their likes.
	setting = regexp.MustCompile(`([\w.-]+)("?[ \t]*[:=][ \t]*["']?)([\w.:\[\]]*\d)\b`)
	notPort = regexp.MustCompile(`-?(bind|listen|address|addr|port|probe)`)
)

// webhookPort returns the container's port that its webhooks' Service leads to, or 0 if it has no webhook.
func (d *deployment) webhookPort(op *operator.Operator) int {
	var clientConfigs []map[string]any
	for _, configuration := range op.Webhooks {
		for _, hook := range hooksOf(configuration) {
			clientConfig, _ := hook["clientConfig"].(map[string]any)
			clientConfigs = append(clientConfigs, clientConfig)
		}
	}
	for _, definition := range op.Converted() {
		if hook := definition.Spec.Conversion.Webhook; hook != nil && hook.ClientConfig != nil {
			clientConfig, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(hook.ClientConfig)
			clientConfigs = append(clientConfigs, clientConfig)
		}
	}
	for _, clientConfig := range clientConfigs {
		service := operator.ServiceFor(clientConfig, d.objects)
		if service == nil {
			continue
		}
		called, _, _ := unstructured.NestedInt64(clientConfig, "service", "port")
		for _, port := range service.Spec.Ports {
			if int64(port.Port) != cmp.Or(called, 443) {
				continue
			}
			if port.TargetPort.StrVal == "" {
				return int(cmp.Or(port.TargetPort.IntVal, port.Port))
			}
			for _, declared := range d.container.Ports {
				if declared.Name == port.TargetPort.StrVal {
					return int(declared.ContainerPort)
				}
			}
		}
	}
	return points(defaultWebhookPort, len(op.Webhooks)+len(op.Converted()) > 0)
}

// freePorts gives the controller a free port for each that it listens on, so that runs can go side by side.
func (c *controller) freePorts(repo *repository, main *program, webhookPort int, declared []corev1.ContainerPort) {
	freed := false
	ports := map[string]string{}
	variable := func(name, port string) string {
		freed = true
		if port == strconv.Itoa(webhookPort) || strings.Contains(strings.ToLower(name), "webhook") {
			return webhookPortName
		}
		label := cmp.Or(asName(notPort.ReplaceAllString(asName(name), "")), "http")
		// Two settings of one name, as in two sections of a file, are two ports.
		if other, taken := ports[label]; taken && other != port {
			label += "-" + port
		}
		ports[label] = port
		return "${PORT." + label + "}"
	}
	free := func(name, value string) string {
		address := anyInterface.FindStringSubmatch(value)
		if address == nil && listening.MatchString(name) {
			address = loopback.FindStringSubmatch(value)
		}
		number, _ := strconv.Atoi(value)
		isDeclared := number == webhookPort || slices.ContainsFunc(declared, func(port corev1.ContainerPort) bool { return int(port.ContainerPort) == number })
		switch {
		case address != nil && main.usesControllerRuntime() && (name == "metrics-bind-address" || name == "metrics-addr"):
			freed = true
			return "0" // Serving them would cost each run a new key.
		case address != nil && address[1] != "0":
			return "127.0.0.1:" + variable(name, address[1])
		case number > 0 && strings.HasSuffix(strings.ToLower(name), "port") && (isDeclared || listening.MatchString(name) && !strings.EqualFold(name, "port")):
			return variable(name, value)
		}
		return value
	}

	given := map[string]bool{}
	for i, word := range c.args {
		if name, value, hasValue := strings.Cut(word, "="); strings.HasPrefix(word, "-") {
			flag := strings.TrimLeft(name, "-")
			given[flag] = true
			if hasValue {
				c.args[i] = name + "=" + free(flag, value)
			} else if i+1 < len(c.args) {
				c.args[i+1] = free(flag, c.args[i+1])
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.env)) {
		c.env[name] = free(name, c.env[name])
	}
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		c.files[name] = setting.ReplaceAllStringFunc(c.files[name], func(found string) string {
			parts := setting.FindStringSubmatch(found)
			return parts[1] + parts[2] + free(parts[1], parts[3])
		})
	}
	for _, name := range slices.Sorted(maps.Keys(main.flags)) {
		flag := main.flags[name]
		switch {
		case given[name] || !listening.MatchString(name) || flag.off || strings.Contains(name, "webhook") && c.mentions(webhookPortName):
		case strings.HasSuffix(name, "port"):
			if name != "port" || flag.value == strconv.Itoa(webhookPort) {
				c.args = append(c.args, "--"+name+"="+variable(name, flag.value))
			}
		default:
			if value := cmp.Or(flag.value, ":1"); free(name, value) != value {
				c.args = append(c.args, "--"+name+"="+free(name, value))
			}
		}
	}

	switch {
	case webhookPort != 0 && !c.mentions(webhookPortName):
		c.webhookPort = points(webhookPort, webhookPort != defaultWebhookPort)
		repo.notef("Its webhook port is fixed, so on the real clock its scenarios run one at a time. Give it a flag, and pass ${WEBHOOK_PORT}, to run them side by side.")
	case !freed && len(declared) > 0:
		c.webhookPort = int(declared[0].ContainerPort)
		repo.notef("Its port %d is fixed, so on the real clock its scenarios run one at a time.", c.webhookPort)
	}
}
