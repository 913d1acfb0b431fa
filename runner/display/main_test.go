package display_test

import (
	"testing"

	"sluice/rig"
)

func TestMain(m *testing.M) { rig.MainInProcess(m) }
