package kernel

import "unsafe"

// What the kernel's records take on the heap. The round figures include a share of the maps and
// queues that list a record.
const (
	nodeBytes       = 129 // with its timer and its place in the id table
	labelBytes      = int(unsafe.Sizeof(label{}))
	detailBytes     = int(unsafe.Sizeof(detail{}))
	taskBytes       = int(unsafe.Sizeof(Task{}))
	operandsBytes   = int(unsafe.Sizeof(operands{}))
	completionBytes = int(unsafe.Sizeof(Completion{}))
	mapEntryBytes   = 40
	smallMapBytes   = 200
	scopeBytes      = int(unsafe.Sizeof(scope{})) + mapEntryBytes
	targetBytes     = int(unsafe.Sizeof(sharedResult{})) + mapEntryBytes
	variableBytes   = 128
	watchBytes      = 400
)

// usage counts what an owner's unfinished trees hold.
type usage struct {
	live      int // running tasks
	treeTasks int // tasks, started or not
	// sizeBytes is their memory, but for the nodes of the running tasks.
	sizeBytes int
}

// HeldBytes is about how much memory the kernel holds for the owner: its unfinished trees with
// their operands and results, the changes that its watches have yet to send, the signals that its
// listens have yet to deliver, its scopes, its
// history, and its work that was put off. A result or an operand that is shared counts as if it
// were copied. Variables are the world's. What drivers reserve, and the large results that a running
// WhenAll keeps, are in the owner's Account instead. HeldBytes takes constant time.
func (o *Owner) HeldBytes() int {
	return nodeBytes*o.usage.live + o.usage.sizeBytes + o.scopes.heldBytes + o.history.heldBytes +
		o.work.heldBytes() + o.listens.UnheardBytes()
}

// heapBytes is about the memory that a task's description takes beyond the Task, without its children.
func (t *Task) heapBytes() int {
	size := len(t.name)
	if args := t.operands; args != nil {
		size += operandsBytes + len(args.text) + len(args.value.text) + len(args.condition.variable) + len(args.condition.operand.text)
	}
	return size
}

// heapBytes is about the memory that c refers to.
func (c *Completion) heapBytes() int {
	size := len(c.Name) + len(c.Message) + len(c.Value.text) + int(c.resultHeapBytes)
	if c.Detail != nil {
		size += c.Detail.SizeBytes()
		if _, isReport := c.Detail.(*Report); isReport {
			size += c.Detail.SizeBytes() // A report's structs are about twice the size of its message.
		}
	}
	return size
}
