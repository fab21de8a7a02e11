# Judges one explanation for causes.sh. $lines of $file are at fault.
#
# A pair is right if it names such a line at both ends; where it names a helper's line in another
# file, the call in $file counts. A variant holds only one side of its fault, so with $ends "any" it
# is enough if one end has that on its stack. An explanation with no pair is right if it says that
# order plays no part, and the failure lies on such a line.
def in_file: startswith($file + ":") or contains("/" + $file + ":");
def marked: in_file and (sub(".*:"; "") | IN($lines | split(" ")[]));
def hits: if $ends == "any" then any(.[]; marked) else map(select(in_file)) | .[0] // "" | marked end;
def pair_hits: [.events[] | [.location] + .stack | hits] | if $ends == "any" then any else all end;
def failure_hits: any(.finding.parties[] | select(.culprit); [.stack[] | "\(.file):\(.line)"] | hits);

(if .cause != [] then any(.cause[]; pair_hits) else .depends_on_order == false and failure_hits end)
as $right
| [if $right then "right" + (if .sure == false then "-but-unsure" else "" end)
   elif .sure == false then "unsure"
   else "wrong" end,
   $name, .finding.kind, ([.cause[] | .first, .then | sub(".*/"; "")] | join(" "))]
| @tsv
