# SPDX-License-Identifier: GPL-2.0
PROTOC_C ?= protoc-c

USER_LIBS += -lprotobuf-c -lresolv -lz
USER_SOURCES += $(O)/gen/otlp.pb-c.c $(O)/gen/pprof.pb-c.c
USER_GENERATED += $(O)/gen/otlp.pb-c.h $(O)/gen/pprof.pb-c.h

$(O)/gen/%.pb-c.c $(O)/gen/%.pb-c.h: user/format/export/%.proto
	$(say) PROTOC $<
	$(Q)mkdir -p $(@D)
	$(Q)$(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $(<F)

# The assembler includes these, so the compiler does not list them.
$(O)/obj/user/format/html/flamegraph.o: \
	$(shell find user/format/html/page -type f)
# Link-time optimization would part them from the code that uses them.
$(O)/obj/user/format/html/flamegraph.o: USER_CFLAGS += -fno-lto
