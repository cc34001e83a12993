package check

import "github.com/rehearse/rehearse/internal/launch/rbac"

func judgeRBAC(e Evidence) Outcome {
	if len(e.Roles) == 0 {
		return nothingToJudge("no controller ships a role")
	}
	denials, used := rbac.Check(e.History, e.Roles)
	return Outcome{Findings: denials, UsedRules: used}
}
