# Installing and packaging. The program finds its guest, its recipes and its images beside itself.
PREFIX ?= /usr/local
CONFDIR ?= /etc/stockade
home = $(DESTDIR)$(PREFIX)/lib/stockade
share = $(DESTDIR)$(PREFIX)/share
units = $(DESTDIR)$(PREFIX)/lib/systemd/system
UNITS := $(notdir $(wildcard deploy/systemd/*.service))
copy_tree = tar --exclude=node_modules --exclude=__pycache__ --exclude=.terraform* \
	--mode=a+rX,go-w -c $(1) | tar --no-same-owner --same-permissions -x -C $(2)

.PHONY: install uninstall deb oci test-install

install: all
	@rm -rf "$(home)/recipes" "$(share)/doc/stockade"
	@install -d "$(home)/recipes" "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(CONFDIR)" "$(units)" \
		"$(share)/man/man1" "$(share)/doc/stockade"
	@install $(BUILD)/stockade $(BUILD)/stockade-guest "$(home)"
	@install scripts/microvm-kernel.sh "$(home)"
	@install -D scripts/conda.sh "$(home)/scripts/conda.sh"
	@ln -sf ../lib/stockade/stockade "$(DESTDIR)$(PREFIX)/bin/stockade"
	@ln -sfn /var/cache/stockade/images "$(home)/images"
	@$(call copy_tree,-C images .,"$(home)/recipes")
	@$(call copy_tree,README.md LICENSE SECURITY.md docs examples deploy,"$(share)/doc/stockade")
	@umask 022 && python3 scripts/manual.py $(BUILD)/stockade >"$(share)/man/man1/stockade.1"
	@install -Dm644 deploy/package/completion.sh "$(share)/bash-completion/completions/stockade"
	@install -Dm644 deploy/package/sysusers.conf "$(DESTDIR)$(PREFIX)/lib/sysusers.d/stockade.conf"
	@umask 022 && for unit in $(UNITS); do sed 's|@BINDIR@|$(PREFIX)/bin|; s|@CONFDIR@|$(CONFDIR)|' \
		deploy/systemd/$$unit >"$(units)/$$unit" || exit; done
	@umask 022 && test -e "$(DESTDIR)$(CONFDIR)/stockade.yaml" || { cat deploy/package/stockade.yaml && \
		$(BUILD)/stockade config --template; } >"$(DESTDIR)$(CONFDIR)/stockade.yaml"
	@echo "Installed. Next: sudo stockade image build, and stockade doctor"

# Settings, images and data stay.
uninstall:
	rm -rf "$(home)" "$(share)/doc/stockade" "$(DESTDIR)$(PREFIX)/bin/stockade" \
		"$(share)/man/man1/stockade.1" "$(share)/bash-completion/completions/stockade" \
		"$(DESTDIR)$(PREFIX)/lib/sysusers.d/stockade.conf" $(UNITS:%="$(units)/%")

deb:
	@$(call setup,build deb)
	@rm -rf $(BUILD)/deb
	@$(build) install PREFIX=/usr CONFDIR=/etc/stockade DESTDIR=$(BUILD)/deb/debian/stockade >/dev/null
	@scripts/deb.sh $(BUILD)

oci: deb
	@$(call setup,run oci)
	@scripts/oci.sh $(BUILD)

test-install: oci
	@$(call setup,test vm)
	@images/build.sh bash
	@tests/vm/machine.sh $(BUILD)/stockade.deb /var/cache/stockade/test-machine
	@MACHINE=/var/cache/stockade/test-machine $(PYTHON) -m pytest tests/heavy/test_install.py
