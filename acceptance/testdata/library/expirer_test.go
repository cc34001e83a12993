package expirer

import (
	"testing"

	"github.com/rehearse/rehearse"
)

func TestScenarios(t *testing.T) { rehearse.Run(t, "scenarios", Controller) }
