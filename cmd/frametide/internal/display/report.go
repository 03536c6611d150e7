package display

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// World says what kind of world it is, in part of a line.
func World(r *pb.Report) string {
	c := r.GetConfig()
	text := fmt.Sprintf("world %s: %s at %d Hz, %s terrain", Quote(r.GetWorld()), clock(c), c.GetFrameRate(), terrain(c))
	if c.GetSeed() != 0 {
		text += fmt.Sprint(", seed ", c.GetSeed())
	}
	if c.GetPersistent() {
		text += ", persistent"
	}
	if l := c.GetLockstep(); l != nil {
		order := "name"
		if l.GetSeed() != 0 {
			order = fmt.Sprint("seed ", l.GetSeed())
		}
		text += fmt.Sprintf(", turns by %s, patience %s", order, duration(l.GetPatience()))
	}
	if r.GetAddress() != "" {
		text += ", on " + word(r.GetAddress())
	}
	return text
}

func clock(c *pb.WorldConfig) string {
	if c.GetLockstep() != nil {
		return "lockstep"
	}
	if c.GetManual() {
		return "manual"
	}
	return "real-time"
}

// Now says what a world's clocks read, in part of a line.
func Now(now *pb.Now) string {
	text := fmt.Sprintf("frame %d, time %s", now.GetFrame(), duration(now.GetScaled()))
	if unscaled := duration(now.GetUnscaled()); unscaled != duration(now.GetScaled()) {
		text += " (" + unscaled + " unscaled)"
	}
	if now.GetTimeScale() != 1 {
		text += ", time scale " + number(now.GetTimeScale())
	}
	return text
}

func duration(d *durationpb.Duration) string {
	// A stepped world can be older than a time.Duration holds.
	const century = 100 * 365 * 24 * 60 * 60
	if d.GetSeconds() > century {
		return fmt.Sprint(d.GetSeconds(), "s")
	}
	return d.AsDuration().Round(time.Millisecond).String()
}

// Worlds returns a table of the worlds and, for a cluster, one of its servers.
func Worlds(list *pb.ListWorldsResponse) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	cluster := len(list.GetServers()) > 0 || slices.ContainsFunc(list.GetWorlds(), func(r *pb.Report) bool { return r.GetAddress() != "" })
	writeRow := func(world, server, usage string) {
		if cluster {
			world += "\t" + server
		}
		fmt.Fprintf(table, "%s\t%s\n", world, usage)
	}
	writeRow("WORLD\tCLOCK\tHZ\tTERRAIN\tPERSISTENT\tFRAME\tOWNERS\tTASKS", "SERVER", "HELD\tCACHE\tWORKER-TIME\tSTORED\tRULES")
	for _, r := range list.GetWorlds() {
		settings, state, stored, rules := "-\t-\t-\t-", "-\t-\t-", "-", "-"
		if c := r.GetConfig(); c != nil {
			settings = fmt.Sprintf("%s\t%d\t%s\t%t", clock(c), c.GetFrameRate(), terrain(c), c.GetPersistent())
			rules = strconv.FormatBool(c.GetPlayers() != nil)
		}
		if r.GetConfig().GetPersistent() && r.GetNow() != nil {
			stored = size(r.GetStoredBytes())
		}
		if r.GetNow() != nil {
			state = fmt.Sprintf("%d\t%d\t%d", r.GetNow().GetFrame(), r.GetOwnerCount(), r.GetLiveTasks())
		}
		writeRow(word(r.GetWorld())+"\t"+settings+"\t"+state, address(r.GetAddress()), usageColumns(r)+"\t"+stored+"\t"+rules)
	}
	if len(list.GetServers()) > 0 {
		fmt.Fprintln(table, "\nSERVER\tHTTP\tWORLDS\tSESSIONS")
	}
	for _, s := range list.GetServers() {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\n", address(s.GetAddress()), address(s.GetHttpAddress()), s.GetWorldCount(), s.GetSessionCount())
	}
	table.Flush()
	for _, r := range list.GetWorlds() {
		if len(r.GetOutOfTurn()) > 0 {
			fmt.Fprintf(&out, "world %s: %s\n", Quote(r.GetWorld()), outOfTurn(r))
		}
	}
	return out.String()
}

func outOfTurn(r *pb.Report) string {
	names := make([]string, len(r.GetOutOfTurn()))
	for i, name := range r.GetOutOfTurn() {
		names[i] = Quote(name)
	}
	return "out of turn: " + strings.Join(names, ", ")
}

func address(text string) string { return word(cmp.Or(text, "-")) }

// Report returns a world's state, with a tree of each owner's tasks.
func Report(r *pb.Report) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n%s\n", World(r), Now(r.GetNow()))
	fmt.Fprintf(&out, "%s, %s, %s resident\n", count(r.GetOwnerCount(), "owner"), count(r.GetLiveTasks(), "task"), count(r.GetResidentChunks(), "chunk"))
	if isMetered(r) {
		fmt.Fprintf(&out, "%s, %s of cache\n", usage(r), size(r.GetCacheBytes()))
	}
	if r.GetStoredBytes() > 0 {
		out.WriteString(size(r.GetStoredBytes()) + " stored\n")
	}
	out.WriteString(Settings(r.GetConfig()))
	if len(r.GetOutOfTurn()) > 0 {
		out.WriteString(outOfTurn(r) + "\n")
	}
	for _, owner := range r.GetOwners() {
		out.WriteString(ownerHeading(owner, r.GetConfig().GetLockstep() != nil) + "\n")
		writeTasks(&out, owner.GetTasks(), "")
	}
	var variables []string
	for _, v := range r.GetVariables() {
		variables = append(variables, variable(v))
	}
	writeList(&out, "variables", variables)
	if r.GetTruncated() {
		out.WriteString("some tasks or variables are left out, to fit the server's --max-report-bytes\n")
	}
	return out.String()
}

func ownerHeading(owner *pb.OwnerReport, lockstep bool) string {
	text := fmt.Sprint("owner ", owner.GetOwnerId())
	if owner.GetOwnerId() == 0 {
		text += ", the world itself"
	} else if name := owner.GetClientName(); name != "" {
		text += " " + Quote(name)
	}
	if owner.GetPlayer() != "" {
		text += ", player " + word(owner.GetPlayer())
	}
	if owner.GetAway() {
		text += ", away"
	}
	text += ": " + count(owner.GetLiveTasks(), "task")
	if isMetered(owner) {
		text += ", " + usage(owner)
	}
	if owner.GetOutOfTurn() > 0 {
		text += ", " + count(owner.GetOutOfTurn(), "request") + " out of turn"
	}
	switch cause := owner.GetWaitingFor(); {
	case cause == "":
	case lockstep:
		text += " (waits for " + Message(cause) + ")"
	default:
		text += " (put off: " + Message(cause) + ")"
	}
	return text
}

// branches returns what goes before item i of n, and before the lines below it.
func branches(i, n int) (own, below string) {
	if i == n-1 {
		return "└─ ", "   "
	}
	return "├─ ", "│  "
}

func writeTasks(out *strings.Builder, tasks []*pb.TaskReport, indent string) {
	for i, task := range tasks {
		own, below := branches(i, len(tasks))
		out.WriteString(indent + own + word(task.GetKind()))
		if task.GetId() != 0 {
			fmt.Fprint(out, " #", task.GetId())
		}
		if task.GetName() != "" {
			out.WriteString(" " + Quote(task.GetName()))
		}
		// The tasks below a root share its scope.
		if task.GetScope() != "" && indent == "" {
			fmt.Fprintf(out, " in scope %s", Quote(task.GetScope()))
		}
		if task.GetKey() != "" {
			fmt.Fprintf(out, ", key %s", Quote(task.GetKey()))
		}
		if task.GetSaved() {
			out.WriteString(", saved")
		}
		fmt.Fprintf(out, ", since frame %d, waits for %s\n", task.GetStartedFrame(), Message(task.GetWaitingFor()))
		writeTasks(out, task.GetChildren(), indent+below)
	}
}
