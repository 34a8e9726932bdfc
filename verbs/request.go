package verbs

import "fmt"

// Op is an RDMA operation. The values are those of libibverbs.
type Op uint8

// The operations. "Imm" adds 32 bits of immediate data, which reach the far
// end in a completion and so use up a receive there.
const (
	Write Op = iota
	WriteImm
	Send
	SendImm
	Read
	CompareSwap
	FetchAdd
)

// AtomicSize is the size and alignment of the word that an atomic works on.
const AtomicSize = 8

func (op Op) String() string {
	return [...]string{"write", "write with immediate", "send", "send with immediate", "read", "compare-and-swap", "fetch-and-add"}[op]
}

// UsesReceive reports whether the far end must have a receive posted.
func (op Op) UsesReceive() bool { return op == WriteImm || op == Send || op == SendImm }

// HasImm reports whether the operation carries immediate data.
func (op Op) HasImm() bool { return op == WriteImm || op == SendImm }

// Fetches reports whether data comes back, which rules out sending it inline.
func (op Op) Fetches() bool { return op >= Read }

// IsAtomic reports whether the operation is one of the two atomics.
func (op Op) IsAtomic() bool { return op == CompareSwap || op == FetchAdd }

// A Request is one operation to post.
type Request struct {
	ID uint64
	Op Op
	// Signal asks for a completion. Inline copies the payload while posting.
	Signal, Inline bool
	Imm            uint32
	// Local is the payload, or where a read or an atomic puts what it fetched.
	Local  Span
	Remote Remote
	// Operand is what FetchAdd adds or CompareSwap compares; Swap is what the
	// latter stores.
	Operand, Swap uint64
}

// A Receive is a buffer posted for one message.
type Receive struct {
	ID    uint64
	Local Span
}

// A Completion is a finished request or receive. When Status is not Success,
// only ID, QPN and Status mean anything.
type Completion struct {
	ID     uint64
	Status Status
	QPN    uint32
	// Length, Imm and HasImm describe a received message.
	Length int
	Imm    uint32
	HasImm bool
}

// Status is how a request ended. The values are those of libibverbs, but for
// the last two.
type Status uint32

// The statuses that fabscope tells apart.
const (
	Success              Status = 0
	LocalLengthError     Status = 1
	LocalOperationError  Status = 2
	LocalProtectionError Status = 4
	Flushed              Status = 5
	RemoteInvalidRequest Status = 9
	RemoteAccessError    Status = 10
	RemoteOperationError Status = 11
	RetriesExceeded      Status = 12
	ReceiverNotReady     Status = 13
	// Disconnected and Garbled come from TCP: the stream ended, or what came
	// out of it is not what was put in.
	Disconnected Status = 100
	Garbled      Status = 101
)

var statusNames = map[Status]string{
	Success:              "success",
	LocalLengthError:     "local length error",
	LocalOperationError:  "local queue pair error",
	LocalProtectionError: "local protection error",
	Flushed:              "flushed after an earlier error",
	RemoteInvalidRequest: "the far end found the request invalid",
	RemoteAccessError:    "the far end refused access to its memory",
	RemoteOperationError: "the far end could not carry out the request",
	RetriesExceeded:      "no acknowledgement after every retry",
	ReceiverNotReady:     "the far end had no receive posted",
	Disconnected:         "the data connection closed",
	Garbled:              "the data stream is garbled",
}

// Error makes a failed status usable as an error.
func (s Status) Error() string {
	name, known := statusNames[s]
	switch {
	case !known:
		return fmt.Sprintf("completion status %d", uint32(s))
	case s >= Disconnected:
		return name
	}
	return fmt.Sprintf("%s (completion status %d)", name, uint32(s))
}
