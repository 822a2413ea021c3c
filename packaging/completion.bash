# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for uregsample and uregsample-dump. Options come from --help.

_uregsample_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
}

_uregsample_value() {
	case $prev in
	--format)
		if [[ ${words[1]} == diff ]]; then
			_uregsample_offer table markdown json flamegraph
		else
			_uregsample_offer top tree callers lines slices folded script \
				pprof otlp firefox speedscope flamegraph stats
		fi
		;;
	--sort)
		if [[ ${words[1]} == diff ]]; then
			_uregsample_offer self total
		else
			_uregsample_offer pid tid comm cpu executable cgroup unit \
				container dso symbol srcline
		fi
		;;
	-u | --uid) mapfile -t COMPREPLY < <(compgen -u -- "$cur") ;;
	--frames) _uregsample_offer python java javascript native all ;;
	--source) _uregsample_offer device perf ;;
	--unwinder) _uregsample_offer fast libunwind check ;;
	-p | --pid) _pids ;;
	*) return 1 ;;
	esac
}

_uregsample() {
	# shellcheck disable=SC2034 # bash-completion sets them all
	local cur prev words cword split i command=("$1")

	_init_completion -s || return
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	if [[ ${1##*/} == uregsample ]]; then
		if ((cword == 1)); then
			_uregsample_offer record report annotate script top diff list \
				check --help --version
			return
		fi
		command+=("${words[1]}")
	fi
	_uregsample_value && return
	if [[ $cur == -* ]]; then
		_uregsample_offer "$("${command[@]}" --help 2>/dev/null |
			sed -nE 's/^ +(-., )?(--[a-z][a-z0-9-]*).*/\2/p')"
	else
		_filedir
	fi
}

complete -F _uregsample uregsample uregsample-dump
