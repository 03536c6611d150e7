package functions

import (
	"errors"

	"github.com/frametide/frametide/internal/govalue"
	"github.com/frametide/frametide/kernel"
)

// reasonedError is an error that fails a call with a reason other than RAISED.
type reasonedError struct {
	reason  kernel.Reason
	message string
}

func (r *reasonedError) Error() string { return r.message }

func errorOf(problem *kernel.Problem) error { return &reasonedError{problem.Reason, problem.Message} }

// outcome is how a call is to end. It has no reason if the call succeeds.
type outcome struct {
	value   kernel.Value
	reason  kernel.Reason
	message string
}

func failure(reason kernel.Reason, message string) outcome {
	return outcome{reason: reason, message: message}
}

// outcomeOf interprets what a function returned. The kernel checks the value's size and text.
func outcomeOf(result any, err error, messageBytes int) outcome {
	if err == nil {
		var value kernel.Value
		value, err = encode(result)
		if err == nil {
			return outcome{value: value}
		}
		err = &reasonedError{kernel.ReasonWrongState, "call: its function's result cannot be sent: " + err.Error()}
	}
	reason := kernel.ReasonRaised
	if refused, ok := errors.AsType[*reasonedError](err); ok {
		reason = refused.reason
	}
	return failure(reason, govalue.Message(err.Error(), messageBytes))
}

// reserve charges the job for an outcome that waits to be delivered, or else drops that for a failure.
func (o *outcome) reserve(job kernel.Job) {
	problem := job.Reserve(len(o.value.Text()) + len(o.message))
	if problem != nil {
		*o = failure(problem.Reason, problem.Message)
	}
}

func (o *outcome) end(job kernel.Job) {
	if o.reason == 0 {
		job.Succeed(o.value, nil)
	} else {
		job.Fail(o.reason, o.message)
	}
}

func encode(result any) (kernel.Value, error) {
	if value, ok := result.(kernel.Value); ok {
		return value, nil
	}
	encoded, err := govalue.Encode(result)
	switch v := encoded.(type) {
	case bool:
		return kernel.Flag(v), nil
	case float64:
		return kernel.Number(v), nil
	case string:
		return kernel.Text(v), nil
	case govalue.Data:
		return kernel.Data([]byte(v)), nil
	case govalue.JSON:
		return kernel.JSON(string(v)), nil
	}
	return kernel.Value{}, err
}

// Decode stores a call's value in the variable that target points to.
func Decode(value kernel.Value, target any) error {
	var encoded any
	switch value.Kind() {
	case kernel.FlagValue:
		encoded = value.Flag()
	case kernel.NumberValue:
		encoded = value.Number()
	case kernel.TextValue:
		encoded = value.Text()
	case kernel.DataValue:
		encoded = govalue.Data(value.Text())
	case kernel.JSONValue:
		encoded = govalue.JSON(value.Text())
	default:
	}
	err := govalue.Decode(encoded, target)
	if err != nil {
		return &reasonedError{kernel.ReasonInvalid, "call.value: " + err.Error()}
	}
	return nil
}
