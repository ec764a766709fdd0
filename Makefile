BUILD ?= build
CFLAGS ?= -O1 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wpedantic
COMPILE = $(CC) -std=c11 -D_DEFAULT_SOURCE -D_DARWIN_C_SOURCE -I. $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))

BASE := $(wildcard lab/base/*.c)
COMPILER := $(filter-out %/main.c,$(wildcard runners/compiler/*.c))
READERS := $(wildcard runners/readers/*.c) lab/run/profile.c

.SECONDARY:

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/lab-cc: $(call objects,$(BASE) $(COMPILER) runners/compiler/main.c)
	$(CC) $(CFLAGS) $^ -o $@

$(BUILD)/unit/compiler/%: $(call objects,tests/unit/compiler/%.c tests/unit/main.c $(BASE) $(COMPILER))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $^ $(shell pkg-config --libs check) -o $@

$(BUILD)/unit/readers/%: $(call objects,tests/unit/readers/%.c tests/unit/main.c $(BASE) $(READERS))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $^ $(shell pkg-config --libs check expat) -o $@

$(BUILD)/fuzz/rewriter: tests/fuzz/rewriter.c $(BASE) $(COMPILER)
$(BUILD)/fuzz/readers: tests/fuzz/readers.c $(BASE) $(READERS)
$(BUILD)/fuzz/%:
	@mkdir -p $(@D)
	clang -std=c11 -D_DEFAULT_SOURCE -I. -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all $^ -lexpat -o $@

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
