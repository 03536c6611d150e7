package rpc

import (
	"context"
	"runtime"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/ending"
)

// chargedResponseBytes is the size from which a response costs more than its call does anyway.
const chargedResponseBytes = 16 << 10

// ChargeUnsent charges large responses of unary calls until they are on the wire. grpc-go keeps one
// for as long as its caller does not read, after the handler has returned and its session has ended.
// The server needs the option [Codec].
func ChargeUnsent(memory *capacity.Memory) grpc.UnaryServerInterceptor {
	// Each method has an account, so that players' Runs cannot have an admin's report refused.
	var mu sync.Mutex
	accounts := map[string]*capacity.Account{}
	accountOf := func(method string) *capacity.Account {
		mu.Lock()
		defer mu.Unlock()
		if accounts[method] == nil {
			accounts[method] = memory.NewGroup("").NewAccount("unsent responses of " + method)
		}
		return accounts[method]
	}
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		response, err := handle(ctx, request)
		if err != nil {
			return nil, err
		}
		message, err := encode(response)
		if err != nil || len(message.data) < chargedResponseBytes {
			return message, err
		}
		return message, charge(accountOf(info.FullMethod), message)
	}
}

// encode does not use grpc-go's codec, whose pool has a whole MiB for any message over 32 KiB.
func encode(response any) (*encoded, error) {
	if message, ok := response.(*encoded); ok {
		return message, nil
	}
	data, err := proto.Marshal(response.(proto.Message))
	if err != nil {
		return nil, ending.Internal.Errorf("the response cannot be encoded: %v", err)
	}
	return &encoded{data: data}, nil
}

// charge never refuses an account's only response, since a report is wanted most when memory is short.
func charge(account *capacity.Account, message *encoded) error {
	sizeBytes := cap(message.data)
	if heldBytes, _ := account.Usage(); heldBytes == 0 {
		account.Charge(sizeBytes)
	} else if problem := account.Reserve(sizeBytes); problem != nil {
		return ending.OverLimit.Errorf("the call was carried out, but too many responses are unread to keep this one: %s", problem.Message)
	}
	message.onSent = sync.OnceFunc(func() { account.Release(sizeBytes) })
	// When a connection is lost, grpc-go may drop a response without saying so.
	runtime.AddCleanup(message, func(release func()) { release() }, message.onSent)
	return nil
}
