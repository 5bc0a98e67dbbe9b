# Builds build/stockade and the guest. Tasks that run things are in scripts/tasks.mk.
BUILD ?= build
OPT ?= -O2 -D_FORTIFY_SOURCE=2
PACKAGES := libevent_core libevent_extra libevent_openssl hiredis msgpack libseccomp openssl \
	jansson yaml-0.1 libarchive libcurl libjwt
FOLDERS := core quotas scheduler broker worker cli

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla -Wswitch-enum \
	-Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
LANGUAGE_FLAGS := -std=c11 -D_GNU_SOURCE -I.
BASE_FLAGS = $(LANGUAGE_FLAGS) $(WARNINGS) $(OPT) -g1 -fPIE -fstack-protector-strong -MMD -MP
LINK_FLAGS = -pie -Wl,-z,relro,-z,now,--as-needed $(SANITIZERS) $(LDFLAGS)
LIBS = $(shell pkg-config --libs $(PACKAGES)) -lhttp_parser -lm -pthread

SOURCES := $(filter-out cli/main.c,$(wildcard $(FOLDERS:%=%/*.c)))
# Files of npm packages that pages use. Each is embedded like an asset of that name.
NPM_FILES := uplot/dist/uPlot.iife.min.js uplot/dist/uPlot.min.css
NPM_ASSETS := $(addprefix $(BUILD)/npm/assets/,$(notdir $(NPM_FILES)))
EMBEDDED := $(NPM_ASSETS) $(wildcard $(FOLDERS:%=%/lua/*.lua) $(FOLDERS:%=%/lua/lib/*.lua) \
	$(FOLDERS:%=%/assets/*) images/*/language.yaml images/*/starter.txt)
GENERATED := $(BUILD)/generated/embedded.o $(BUILD)/generated/commands.o \
	$(BUILD)/generated/settings.o
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(GENERATED)
LIBRARY := $(BUILD)/libstockade.a

# The guest is static and never sanitized, so it has objects of its own for the code it shares.
GUEST_SHARED := $(wildcard core/buffer.c core/clock.c core/codec*.c core/error.c core/file.c \
	core/memory.c core/text.c worker/frame*.c)
GUEST_OBJECTS := $(patsubst %.c,$(BUILD)/guest/%.o,$(wildcard worker/guest/*.c) $(GUEST_SHARED))

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/test_*.c))

.PHONY: all objects libraries clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/stockade $(BUILD)/stockade-guest

objects: $(OBJECTS) $(GUEST_OBJECTS)

libraries:
	@pkg-config --exists $(PACKAGES) || { \
		echo "Missing libraries. On Debian 12, run: sudo scripts/setup.sh build"; \
		echo "Elsewhere, install pkg-config and the development files of: $(PACKAGES)"; exit 1; }

$(BUILD)/stockade: $(BUILD)/cli/main.o $(LIBRARY)
	$(CC) $(LINK_FLAGS) -o $@ $^ $(LIBS)

$(BUILD)/stockade-guest: $(GUEST_OBJECTS)
	$(CC) -static -Wl,--gc-sections -o $@ $^ -lmsgpackc -lseccomp -lm

$(LIBRARY): $(OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/guest/%.o: %.c | libraries
	@mkdir -p $(@D)
	@$(CC) $(BASE_FLAGS) -ffunction-sections -fdata-sections $(CFLAGS) -c -o $@ $<

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	@$(CC) $(BASE_FLAGS) $(SANITIZERS) $(CFLAGS) -c -o $@ $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c | libraries
	@$(CC) $(BASE_FLAGS) $(SANITIZERS) $(CFLAGS) -c -o $@ $<

$(NPM_ASSETS) &: broker/npm/package.json broker/npm/package-lock.json
	@scripts/npm-assets.sh $(BUILD)/npm $(NPM_FILES)

# The generator rewrites a file only when its content changes, so running it every time is cheap,
# and a removed source is noticed.
$(BUILD)/generated/embedded.c: $(NPM_ASSETS) FORCE
	@python3 scripts/generate.py embedded $@ $(EMBEDDED)
$(BUILD)/generated/commands.c: FORCE
	@python3 scripts/generate.py commands $@ $(wildcard cli/cmd_*.c)
$(BUILD)/generated/settings.c: FORCE
	@python3 scripts/generate.py settings $@ $(wildcard $(FOLDERS:%=%/settings.c))

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(LIBRARY)
	@$(CC) $(LINK_FLAGS) -o $@ $^ $(LIBS) -lcmocka

clean:
	rm -rf $(BUILD)

include scripts/tasks.mk scripts/package.mk
-include $(OBJECTS:.o=.d) $(GUEST_OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(BUILD)/cli/main.d
