package step

import (
	"errors"

	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/check/nearmiss"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// ExpectMail counts accepted mail. With no Count, one or more will do. The Mail's Text is a substring.
type ExpectMail struct {
	Mail  mock.Mail
	Count *int
}

type expectMailFile struct {
	From    string   `yaml:"from" doc:"The sender."`
	To      []string `yaml:"to" doc:"The recipients."`
	Subject string   `yaml:"subject" doc:"The subject."`
	Text    string   `yaml:"text" doc:"Text that the body holds."`
	counting
	expecting
}

func (f expectMailFile) read(step *scenario.Step, r *scenario.Reader) ExpectMail {
	f.fill(step)
	refuseEmpty(step, r, "from", "to", "subject", "text")
	return ExpectMail{mock.Mail{From: f.From, To: f.To, Subject: f.Subject, Text: f.Text}, f.count(step, r)}
}

func (ExpectMail) Traits() scenario.Traits { return scenario.Traits{Expects: true} }
func (ExpectMail) Subject() string         { return "" }

func (x ExpectMail) Expand(e *scenario.Expander) scenario.Verb {
	const whole = "compared whole"
	count, m := e.Count(x.Count), x.Mail
	return ExpectMail{mock.Mail{
		From: e.Literal(count, "from", m.From, whole), To: scenario.Each(m.To, func(to string) string { return e.Literal(count, "to", to, whole) }),
		Subject: e.Literal(count, "subject", m.Subject, whole), Text: e.Literal(count, "text", m.Text, "a substring"),
	}, count}
}

func (x ExpectMail) Marshal(step scenario.Step) (any, scenario.Fields) {
	m := x.Mail
	return scenario.Fields{}.Count(step, x.Count).Set("from", m.From).Set("to", m.To).Set("subject", m.Subject).Set("text", m.Text), nil
}

func (ExpectMail) Lint(l *lint.Linter, step scenario.Step) {
	if l.Complete {
		l.Include(step.At, needMail(l.Mocks))
	}
}

func needMail(mocks map[string]mock.Definition) error {
	for _, definition := range mocks {
		if definition.Mail {
			return nil
		}
	}
	return errors.New("expectMail needs a mock of type mailgun, and the scenario's controllers have none")
}

func (x ExpectMail) Play(r *run.Run, step scenario.Step) error {
	if err := needMail(r.Controllers.Mocks); err != nil {
		return run.Mistake(err)
	}
	if isZero(x.Count) {
		r.ExpectAbsence(nearmiss.NoMail(x.Mail))
	}
	return r.Expect(step, func() (*run.Failure, error) {
		var mails tally
		for _, sent := range r.Mail() {
			mails.add(match.Mail(x.Mail, sent))
		}
		return mails.against(x.Count, "matching mails"), nil
	})
}
