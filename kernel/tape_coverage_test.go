package kernel

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// These tests fail when the kernel's boundary grows, until somebody has decided what a recording needs of the new part.

func wantListed(t *testing.T, of reflect.Type, names []string, listed, advice string) {
	t.Helper()
	known := strings.Fields(listed)
	for _, name := range names {
		if !slices.Contains(known, name) {
			t.Errorf("%v.%s is new. %s Then list it in this test.", of, name, advice)
		}
	}
	for _, name := range known {
		if !slices.Contains(names, name) {
			t.Errorf("%v.%s is gone. Old recordings must still play; then take it out of this test.", of, name)
		}
	}
}

func TestEveryMethodIsRecordedOrChangesNothing(t *testing.T) {
	// What is unrecorded must have no effect on any later event or write.
	for of, methods := range map[reflect.Type]struct{ recorded, unrecorded string }{
		reflect.TypeFor[*World](): {
			"Close HoldVariable Join Poll Post RunFrame SetFrameBudget SetWallTime SkipFrames Tend Trim",
			"IdleFrames IsSaved Load Now Owners Report ScanTasks Self Serves SetTrace Snapshot Summary Tasks TimeScaleParts Variables VariablesFrom",
		},
		reflect.TypeFor[*Owner](): {
			"Drop FinishSubmitting Leave Pause Resume SetRules Submit TrySubmit",
			"Account HeldBytes ID LiveTasks Name Player Quota Ready Running Tasks Ticket WaitingFor",
		},
		reflect.TypeFor[Job](): {
			"CanCommit Commit Emit Fail FailWith Progress SetRevision Succeed",
			"CommitTasks HasRoom ID Owner Release Reserve",
		},
		reflect.TypeFor[*Journal](): {"Done SetSaved Take", "Awaited ClocksMoved InUse Pending"},
		reflect.TypeFor[Loop]():     {"NeedFrame", "Await CanWake Frame Wake"},
	} {
		var names []string
		for method := range of.Methods() {
			entry := method.Func.Pointer()
			if file, _ := runtime.FuncForPC(entry).FileLine(entry); !strings.HasSuffix(file, "_test.go") {
				names = append(names, method.Name)
			}
		}
		wantListed(t, of, names, methods.recorded+" "+methods.unrecorded, "If it changes the world, give it a call in tape_calls.go.")
	}
}

func TestEveryInputIsRecordedOrDecidesNothing(t *testing.T) {
	// Limits are recorded by reflection.
	for of, fields := range map[reflect.Type]struct{ recorded, unrecorded string }{
		reflect.TypeFor[Config](): {
			"Manual ExplainTimeouts FrameRate FixedRate MaxDelta Limits Drivers BetweenFrames Rounds From Journal Spawns Admit ReportExtraBytes",
			"Wake Await Tape",
		},
		reflect.TypeFor[SpawnConfig](): {"Decode OnFailure Admit Account", ""},
		reflect.TypeFor[OwnerConfig](): {
			"Name ID OnEvent Congested PaceWatches NotAdmin Player Rules DenyTimeControl InspectOwnOnly Permit Admit Account Quota",
			"HasRoom",
		},
		reflect.TypeFor[Snapshot](): {"header variables spawns tallies stored closedFor", ""},
		reflect.TypeFor[Task](): {
			"id name scope key timeout kind timing clock timeoutClock hasTimeout replace forget number children operands", "",
		},
		reflect.TypeFor[operands](): {
			"text value condition present missed duration maxFrames fault lockstep spawn driver request problem", "",
		},
		reflect.TypeFor[Condition](): {"variable operand test negated", ""},
		reflect.TypeFor[Fault]():     {"Kind Prefix DelayFrames Fail Count", ""},
		reflect.TypeFor[Lockstep]():  {"Participants UntilDone MaxWait", ""},
		reflect.TypeFor[spawnSpec](): {"task source saved", ""},
		reflect.TypeFor[Progress]():  {"Done Total Generation", "ID"},
	} {
		var names []string
		for field := range of.Fields() {
			names = append(names, field.Name)
		}
		wantListed(t, of, names, fields.recorded+" "+fields.unrecorded,
			"If the kernel acts on it, code it in tape_config.go or tape_task.go; a function needs a question in tape_questions.go.")
	}
}

func TestEveryKindThatCanBeSubmittedIsRecorded(t *testing.T) {
	for k := range kindCount {
		if !k.hidden() && k != kindUnstarted && !slices.Contains(recordedKinds[:], k) {
			t.Errorf("add kind %d, %s, at the end of recordedKinds", k, kinds[k].name)
		}
	}
}
