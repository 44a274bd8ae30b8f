# Writes the C++ snippets of Markdown pages as one program, to `out`. A whole program or a kernel gets a namespace, and
# a specialisation or an addition to weft stays outside any. Any other snippet gets a function, which starts with what the line
# `<!-- given: ... -->` before it declares.
/^```cpp$/ { inside = 1; start = FNR + 1; body = ""; next }

inside && /^```$/ {
  inside = 0
  name = "snippet_" ++count
  place = "#line " start " \"" FILENAME "\"\n"
  is_program = sub(/int main/, "auto main", body)  # only the real one may leave out its return
  if (is_program || body ~ /__global__/) code = code "namespace " name " {\n" place body "}\n"
  else if (body ~ /template <>|\nnamespace weft \{/) code = code place body
  else code = code "void " name "() {\n" given "\n" place body "}\n"
}

inside && /^#include/ { includes = includes $0 "\n"; body = body "\n"; next }
inside { body = body $0 "\n"; next }
{ given = "" }
/^<!-- given: .* -->$/ { given = substr($0, 13, length($0) - 16) }

END {
  if (count == 0) exit 1
  printf "#include \"given.cuh\"\n%s%s", includes, code > out
}
