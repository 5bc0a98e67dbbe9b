# Tasks that install, run and check things. Each does its own set-up; SETUP=no skips the packages.
PYTHON := /usr/bin/python3
JOBS := $(shell nproc)
setup = $(if $(filter no,$(SETUP)),true,scripts/setup.sh $(1))
build = $(MAKE) --no-print-directory -j$(JOBS)

.PHONY: docs-settings demo images test unit e2e lint

demo:
	@$(call setup,build run)
	@$(build) all
	@scripts/demo.sh

images:
	@$(call setup,run)
	@images/build.sh

test:
	@$(call setup,build run test)
	@$(build) all $(UNIT_TESTS)
	@images/build.sh
	@images/build.sh python-numpy
	@$(build) unit
	@$(build) e2e

# What is too slow for CI, or needs large downloads. Each is run even if an earlier one fails.
HEAVY_TESTS := test-lean test-ec2 test-failover test-valkey test-tiers test-install test-upgrade test-vm challenges
.PHONY: test-all test-heavy
test-all:
	@$(MAKE) --no-print-directory --keep-going test escape test-heavy
test-heavy:
	@$(MAKE) --no-print-directory --keep-going $(HEAVY_TESTS)

.PHONY: test-ec2
test-ec2:
	@scripts/tofu.sh
	@$(call setup,build run test ec2)
	@$(build) all
	@images/build.sh bash
	@$(PYTHON) -m pytest tests/heavy/test_ec2_boot.py

RELEASES ?= /var/cache/stockade/releases
.PHONY: test-upgrade
test-upgrade:
	@$(call setup,build run test)
	@$(build) all
	@images/build.sh python
	@scripts/releases.sh $(RELEASES)
	@RELEASES=$(RELEASES) $(PYTHON) -m pytest tests/heavy/test_upgrade.py

.PHONY: test-failover
test-failover:
	@$(call setup,build run test)
	@$(build) all
	@images/build.sh bash
	@PYTHONPATH=tests/e2e $(PYTHON) tests/chaos/failover.py $(ARGS)

ON_VALKEY := $(wildcard $(patsubst %,tests/e2e/test_%.py,queue* allowance_scripts callers suites \
	examples stats episodes redis_failover))
.PHONY: test-valkey
test-valkey:
	@$(call setup,build run test)
	@$(build) all
	@TEST_REDIS_SERVER=valkey-server TEST_REDIS_USERS=1 $(PYTHON) -m pytest -n $(JOBS) $(ON_VALKEY)

.PHONY: test-lean
test-lean:
	@$(call setup,build run test)
	@$(build) all
	@images/build.sh lean
	@$(PYTHON) -m pytest tests/heavy/test_lean.py

.PHONY: test-vm
test-vm:
	@$(call setup,build run test vm)
	@$(build) all
	@images/build.sh python
	@tests/vm/run.sh $(BUILD)

.PHONY: test-tiers bench-tiers tiers-setup
tiers-setup:
	@$(call setup,build run test vm)
	@$(build) all
	@images/build.sh
	@scripts/microvm-kernel.sh

test-tiers: tiers-setup
	@$(PYTHON) -m pytest tests/heavy/test_microvm.py
	@for tier in container microvm; do $(PYTHON) escape-suite/run.py --tier $$tier \
		--binary $(BUILD)/stockade --json $(BUILD)/escape-$$tier.json || exit; done

bench-tiers: tiers-setup
	@$(PYTHON) loadtest/run.py $(if $(QUICK),--quick) tiers

.PHONY: challenges
challenges:
	@$(call setup,build run test)
	@$(build) all
	@images/build.sh typescript
	@$(PYTHON) scripts/challenges.py

# ESCAPE holds the suite's arguments, such as the families to run.
.PHONY: escape
escape:
	@$(call setup,build run test)
	@$(build) all
	@images/build.sh
	@$(PYTHON) escape-suite/run.py --binary $(BUILD)/stockade --json $(BUILD)/escape.json $(ESCAPE)

unit: $(UNIT_TESTS)
	@scripts/unit.sh $^

e2e: all
	@scripts/e2e.sh

lint:
	@$(call setup,build lint)
	@scripts/lint.sh

.PHONY: acl-files
acl-files: $(BUILD)/stockade
	@for role in broker scheduler worker; do \
		$< acl $$role --access-string >deploy/redis/$$role.acl || exit; done

# Rewrites the tables at the end of docs/settings.md from the program's own.
docs-settings: $(BUILD)/stockade
	@{ sed '/^## Every setting$$/q' docs/settings.md && $< config --markdown; } >$(BUILD)/settings.md
	@cp $(BUILD)/settings.md docs/settings.md

# ONLY="NAME..." picks among the benchmarks, and QUICK=1 runs their small sizes.
.PHONY: bench bench-public bench-classroom
bench: BENCHMARKS := compiled interpreted functions latency singles native overhead idle recovery floor
bench-public: BENCHMARKS := fairness cached_examples
bench-classroom: BENCHMARKS := classroom
bench bench-public bench-classroom:
	@$(call setup,build run test bench)
	@$(build) all
	@images/build.sh
	@$(PYTHON) loadtest/run.py $(if $(QUICK),--quick) $(or $(ONLY),$(BENCHMARKS))

all: $(BUILD)/simulated-workers $(BUILD)/repeat
$(BUILD)/repeat: $(BUILD)/loadtest/repeat.o $(BUILD)/core/clock.o
	@$(CC) $(LINK_FLAGS) -o $@ $^
$(BUILD)/simulated-workers: $(BUILD)/loadtest/simulated_workers.o $(LIBRARY)
	@$(CC) $(LINK_FLAGS) -o $@ $^ $(LIBS)
-include $(BUILD)/loadtest/simulated_workers.d

.PHONY: bench-queue loadtest
bench-queue:
	@$(call setup,build run test)
	@$(build) all
	@$(PYTHON) loadtest/run.py $(if $(QUICK),--quick) $(or $(ONLY),backlog throughput)

loadtest:
	@$(call setup,build run test bench)
	@$(build) all
	@images/build.sh python
	@$(PYTHON) loadtest/run.py $(if $(QUICK),--quick) load

FUZZERS ?= requests frames records comparers
FUZZ_SECONDS ?= 600
.PHONY: fuzz fuzz-replay

# What a run learns, and any input that fails, stays in build/fuzz.
fuzz:
	@$(call setup,build fuzz)
	@$(build) BUILD=build/fuzz CC=clang SANITIZE=1 OPT=-O1 CFLAGS=-fsanitize=fuzzer-no-link \
		$(FUZZERS:%=build/fuzz/fuzz-%)
	@$(build) --output-sync --keep-going $(FUZZERS:%=fuzz-run-%)

fuzz-run-%:
	@mkdir -p build/fuzz/corpus/$*
	@build/fuzz/fuzz-$* build/fuzz/corpus/$* tests/fuzz/corpus/$* -dict=tests/fuzz/words.dict \
		-max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=60 -artifact_prefix=build/fuzz/$*- \
		2>build/fuzz/$*.log || { tail -n 60 build/fuzz/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 build/fuzz/$*.log)"

fuzz-replay: $(FUZZERS:%=$(BUILD)/replay-%)
	@for name in $(FUZZERS); do $(BUILD)/replay-$$name tests/fuzz/corpus/$$name/* || exit; done

$(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(LIBRARY)
	@$(CC) $(LINK_FLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

$(BUILD)/replay-%: $(BUILD)/tests/fuzz/%.o $(BUILD)/tests/fuzz/replay.o $(LIBRARY)
	@$(CC) $(LINK_FLAGS) -o $@ $^ $(LIBS)

-include $(wildcard $(BUILD)/tests/fuzz/*.d)

# Each runs tests/chaos/NAME.py, which gets ARGS.
.PHONY: chaos soak burst
chaos soak burst:
	@$(call setup,build run test)
	@$(build) all
	@images/build.sh bash c python
	@PYTHONPATH=tests/e2e $(PYTHON) tests/chaos/$@.py $(ARGS)
