package registry

import (
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/internal/store"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/wire"
)

// No release may run a world by settings that it only partly understands. The first release ignores the
// fields that it does not know, so a world with any such field gets format 2, which that release refuses.
// Every later one refuses the unknown field itself. A new setting therefore needs nothing here, so long as
// it is absent from the worlds that do not use it.

// lastPlainField is the last field of WorldConfig that the first release knows.
const lastPlainField = 8

func headerOf(config wire.WorldConfig) (header store.Header, err error) {
	message := config.Proto()
	message.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		header.Extended = field.Number() > lastPlainField
		return !header.Extended
	})
	header.Settings, err = proto.Marshal(message)
	return header, err
}

func parseSettings(name string, settings []byte) (config wire.WorldConfig, err error) {
	var message pb.WorldConfig
	err = proto.Unmarshal(settings, &message)
	if err == nil {
		err = protorange.Range(message.ProtoReflect(), refuseUnknown)
	}
	if err == nil {
		config, err = wire.ParseWorldConfig(&message)
	}
	if err != nil {
		err = fmt.Errorf("the saved config of world %q: %w", name, err)
	}
	return config, err
}

func refuseUnknown(at protopath.Values) error {
	if at.Index(-1).Step.Kind() == protopath.UnknownAccessStep {
		return fmt.Errorf("%w, with a setting that this one does not have", store.ErrNewer)
	}
	return nil
}
