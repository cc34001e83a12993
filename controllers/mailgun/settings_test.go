package mailgun

import (
	"maps"
	"strings"
	"testing"
	"time"
)

func settingsWith(changes map[string]string) (Settings, error) {
	env := map[string]string{"MAILGUN_DOMAIN": "mg.example.com", "MAILGUN_API_KEY": "key-s3cr3t\n", "MAIL_RECIPIENT": "ops@example.com"}
	maps.Copy(env, changes)
	return SettingsFromEnv(func(name string) string { return env[name] })
}

func TestSettingsHaveDefaults(t *testing.T) {
	want := Settings{Domain: "mg.example.com", APIKey: "key-s3cr3t", Recipient: "ops@example.com", APIBase: "https://api.mailgun.net", ResendAfter: 30 * time.Minute}
	if got, err := settingsWith(nil); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	want.APIBase, want.ResendAfter = "https://api.eu.mailgun.net", time.Hour
	if got, err := settingsWith(map[string]string{"MAILGUN_API_BASE": want.APIBase + "/", "MAILGUN_RESEND_AFTER": "1h"}); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSettingsNameWhatIsWrongAndNoValue(t *testing.T) {
	for name, values := range map[string][]string{
		"MAILGUN_DOMAIN":       {"", "https://key-s3cr3t", "a/b"},
		"MAILGUN_API_KEY":      {"", " \n"},
		"MAIL_RECIPIENT":       {"", "key-s3cr3t", "a@example.com, b@example.com", "a@example.com\nBcc: b@example.com"},
		"MAILGUN_API_BASE":     {"key-s3cr3t", "https://mailgun.invalid/v3", "ftp://mailgun.invalid"},
		"MAILGUN_RESEND_AFTER": {"30", "0s", "-1m"},
	} {
		for _, value := range values {
			_, err := settingsWith(map[string]string{name: value})
			if err == nil || !strings.HasPrefix(err.Error(), name+" ") || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "s3cr3t") {
				t.Errorf("%s=%q gave %v", name, value, err)
			}
		}
	}
}
