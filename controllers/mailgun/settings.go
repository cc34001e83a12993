package mailgun

import (
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"strings"
	"time"

	sdk "github.com/mailgun/mailgun-go/v5"
)

// defaultResendAfter is the example of event lag in Mailgun's documentation.
const defaultResendAfter = 30 * time.Minute

// Settings is the controller's Mailgun account and policy.
type Settings struct {
	Domain    string
	APIKey    string
	Recipient string
	// APIBase has no version, as in https://api.eu.mailgun.net.
	APIBase string
	// ResendAfter is how long after an unclear send its absence from Mailgun's events is believed.
	ResendAfter time.Duration
}

// SettingsFromEnv reads Settings from the variables that getenv returns. Its error names each one
// that is missing or wrong.
func SettingsFromEnv(getenv func(string) string) (Settings, error) {
	var problems []error
	// A Secret made from a file often ends in a line break.
	optional := func(name string) string { return strings.TrimSpace(getenv(name)) }
	required := func(name string) string {
		value := optional(name)
		if value == "" {
			problems = append(problems, fmt.Errorf("%s is not set", name))
		}
		return value
	}
	settings := Settings{
		Domain:      required("MAILGUN_DOMAIN"),
		APIKey:      required("MAILGUN_API_KEY"),
		Recipient:   required("MAIL_RECIPIENT"),
		APIBase:     sdk.APIBase,
		ResendAfter: defaultResendAfter,
	}
	if strings.ContainsFunc(settings.Domain, notInDomain) {
		problems = append(problems, errors.New("MAILGUN_DOMAIN must be a domain name, such as mg.example.com"))
	}
	if _, err := mail.ParseAddress(settings.Recipient); settings.Recipient != "" && err != nil {
		problems = append(problems, errors.New("MAIL_RECIPIENT must be one mail address"))
	}
	if value := optional("MAILGUN_API_BASE"); value != "" {
		settings.APIBase = strings.TrimRight(value, "/")
		if !validBase(settings.APIBase) {
			problems = append(problems, fmt.Errorf("MAILGUN_API_BASE must be a URL with no version, such as %s", sdk.APIBaseEU))
		}
	}
	if value := optional("MAILGUN_RESEND_AFTER"); value != "" {
		var err error
		if settings.ResendAfter, err = time.ParseDuration(value); err != nil || settings.ResendAfter <= 0 {
			problems = append(problems, errors.New("MAILGUN_RESEND_AFTER must be a positive duration, such as 30m"))
		}
	}
	return settings, errors.Join(problems...)
}

func notInDomain(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_", r)
}

func validBase(base string) bool {
	parsed, err := url.Parse(base)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "" &&
		sdk.NewMailgun("").SetAPIBase(base) == nil
}
