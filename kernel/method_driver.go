package kernel

import (
	"fmt"
	"unicode/utf8"
)

// MethodDriver is a Driver that a Call reaches, before any Serve. Its Check and Start are given a
// *CallRequest. It ends the job with Succeed or Fail, and a value that a Reply could not have carried
// fails the call.
type MethodDriver interface {
	Driver
	// Methods is called once, by New. No two drivers of a world may have the same method.
	Methods() []string
}

// CallRequest is what a Call asks of a MethodDriver.
type CallRequest struct {
	Method string
	Value  Value
	Sender Sender
}

// Kind returns "call".
func (*CallRequest) Kind() string { return kinds[kindCall].name }

// NeedsID returns IDOptional.
func (*CallRequest) NeedsID() IDRule { return IDOptional }

// methodsOf finds the driver of each method.
func methodsOf(drivers []Driver, limits *Limits) (map[string]Driver, error) {
	methods := map[string]Driver{}
	for i, driver := range drivers {
		callee, ok := driver.(MethodDriver)
		if !ok {
			continue
		}
		for _, method := range callee.Methods() {
			switch {
			case method == "" || len(method) > limits.NameBytes:
				return nil, fmt.Errorf("driver %d, a %T, has the method %s; a method has from 1 to %d bytes (max-name-bytes)",
					i, driver, quote(method), limits.NameBytes)
			case methods[method] != nil:
				return nil, fmt.Errorf("driver %d, a %T, has the method %s, which a %T has already", i, driver, quote(method), methods[method])
			}
			methods[method] = driver
		}
	}
	return methods, nil
}

func callRequest(o *Owner, args *operands) *CallRequest {
	return &CallRequest{Method: args.text, Value: args.value, Sender: o.sender()}
}

// becomeJob gives a call the operands of a job, as which it runs from then on.
func becomeJob(r running, driver Driver, args *operands) *operands {
	args = &operands{text: args.text, driver: driver, request: callRequest(r.owner, args)}
	r.detail().operands = args
	r.keep(operandsBytes)
	return args
}

// answerProblem says why a driver's result is none that a Reply could have given, if it is not.
func answerProblem(result *Completion, limits *Limits) *Problem {
	v := result.Value
	var problem *Problem
	switch size := max(len(v.text), len(result.Message)); {
	case size > limits.ValueBytes:
		problem = &Problem{Reason: ReasonLimit, Message: overLimit(fmt.Sprint("has ", size, " bytes"), limits.ValueBytes, "max-value-bytes")}
	case v.kind == JSONValue:
		problem = jsonProblem(v, limits)
	case v.kind == TextValue && !utf8.ValidString(v.text) || !utf8.ValidString(result.Message):
		problem = &Problem{Reason: ReasonInvalid, Message: "is not UTF-8 text"}
	}
	if problem == nil {
		return nil
	}
	if problem.Reason == ReasonInvalid {
		problem.Reason = ReasonWrongState // The caller's task is not at fault.
	}
	problem.Field, problem.Message = "call", "its driver's answer "+problem.Message
	return problem
}
