#include "ptx/parse/outline.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "ptx/parse/constant.h"
#include "ptx/parse/variables.h"

namespace warpsan::ptx {
namespace {

Position start_of(const std::string& text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return {text.c_str() + (text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)};
}

class OutlineParser {
 public:
  explicit OutlineParser(const std::string& text) : text_(text), lexer_(start_of(text)) {}

  Outline parse() && {
    while (!lexer_.at(Token::Kind::end)) parse_directive();
    const auto end = static_cast<size_t>(lexer_.position().at - text_.data());
    if (text_.find_first_not_of('\0', end) != std::string::npos) lexer_.fail("unexpected NUL byte");
    return std::move(outline_);
  }

 private:
  void parse_directive() {
    if (lexer_.accept(".version")) {
      lexer_.expect(Token::Kind::number, "a version");
    } else if (lexer_.accept(".target")) {
      parse_target();
    } else if (lexer_.accept(".address_size")) {
      if (!lexer_.accept("64")) lexer_.fail("only 64-bit addresses are supported");
    } else if (lexer_.accept(".file")) {
      parse_file();
    } else if (lexer_.accept(".section")) {
      parse_section();
    } else if (lexer_.accept(".alias")) {
      parse_alias();
    } else if (lexer_.at(".pragma") || lexer_.at(";")) {
      lexer_.skip_statement();
    } else {
      parse_declaration();
    }
  }

  void parse_target() {
    do {
      const std::string_view word = lexer_.expect(Token::Kind::word, "a target");
      outline_.is_for_debugging |= word == "debug";
      if (!word.starts_with("sm_") && !word.starts_with("compute_")) continue;
      const std::string_view number = word.substr(word.find('_') + 1);
      if (std::from_chars(number.data(), number.data() + number.size(), outline_.target).ec != std::errc()) {
        lexer_.fail(fmt::format("`{}` is not a target", word));
      }
    } while (lexer_.accept(","));
  }

  void parse_file() {
    const uint32_t number = parse_count(lexer_);
    std::string path = lexer_.expect_string();
    if (lexer_.at(Token::Kind::string)) {  // LLVM may give the directory and the name apart.
      const std::string name = lexer_.expect_string();
      path = path.empty() || name.starts_with('/') ? name : path + '/' + name;
    }
    while (lexer_.accept(",")) lexer_.expect(Token::Kind::number, "a timestamp or size");
    outline_.files[number] = std::move(path);
  }

  void parse_section() {
    const std::string_view name = lexer_.expect(Token::Kind::dotted, "a section name");
    outline_.sections.push_back({name, lexer_.position()});
    lexer_.skip_block();
  }

  void parse_alias() {
    const std::string_view alias = lexer_.expect(Token::Kind::word, "a function name");
    lexer_.expect(",");
    outline_.aliases[alias] = lexer_.expect(Token::Kind::word, "a function name");
    lexer_.expect(";");
  }

  void parse_declaration() {
    const Linkage linkage = parse_linkage(lexer_);
    if (lexer_.at(".entry") || lexer_.at(".func")) {
      parse_function(linkage);
      return;
    }
    if (!at_specifiers(lexer_)) lexer_.fail_expected("a directive");
    const Specifiers specifiers = parse_specifiers(lexer_);
    if (!specifiers.space) lexer_.fail("registers outside a function are not supported");
    for (Variable& variable : parse_declarators(lexer_, specifiers, linkage)) add(std::move(variable));
  }

  void parse_function(Linkage linkage) {
    Function function;
    Definition definition;
    function.linkage = linkage;
    function.is_kernel = lexer_.take().text == ".entry";
    if (lexer_.accept(".attribute")) parse_attributes(lexer_);
    function.results = parse_parameters(definition, /*are_results=*/true);
    function.name = lexer_.expect(Token::Kind::word, "a function name");
    function.parameters = parse_parameters(definition, /*are_results=*/false);
    while (lexer_.at(Token::Kind::dotted)) parse_tuning_directive(function);

    function.is_defined = !lexer_.accept(";");
    if (function.is_defined) {
      const Function* earlier = outline_.find_function(function.name);
      if (earlier != nullptr && earlier->is_defined) lexer_.fail(fmt::format("`{}` is defined twice", function.name));
      definition.body = lexer_.position();
      lexer_.skip_block();
    }
    add(std::move(function), std::move(definition));
  }

  std::vector<Variable> parse_parameters(Definition& definition, bool are_results) {
    std::vector<Variable> parameters;
    if (!lexer_.accept("(") || lexer_.accept(")")) return parameters;
    do {
      if (!at_specifiers(lexer_)) lexer_.fail_expected("a parameter");
      const Specifiers specifiers = parse_specifiers(lexer_);
      if (!specifiers.space) {
        const auto index = static_cast<uint32_t>(parameters.size());
        definition.register_parameters.push_back({are_results, index, specifiers.vector_width});
      }
      parameters.push_back(parse_declarator(lexer_, specifiers));
    } while (lexer_.accept(","));
    lexer_.expect(")");
    return parameters;
  }

  /// PTX ISA, "Performance-Tuning Directives" and "Cluster Dimension Directives".
  void parse_tuning_directive(Function& function) {
    const std::string_view name = lexer_.take().text;
    if (name == ".pragma") {
      lexer_.skip_statement();
    } else if (name == ".maxntid") {
      function.max_threads = parse_shape();
    } else if (name == ".reqntid") {
      function.required_threads = parse_shape();
    } else if (name == ".reqnctapercluster") {
      function.required_cluster = parse_shape();
    } else if (name == ".explicitcluster") {
      function.needs_cluster = true;
    } else if (name == ".maxclusterrank") {
      function.max_cluster_blocks = parse_count(lexer_);
    } else if (name == ".blocksareclusters") {
      function.grid_counts_clusters = true;
    } else if (name == ".maxnreg") {
      function.max_registers = parse_count(lexer_);
    } else if (lexer_.at(Token::Kind::number)) {
      parse_shape();
    }
  }

  Dim3 parse_shape() {
    Dim3 shape{parse_count(lexer_), 1, 1};
    if (lexer_.accept(",")) shape.y = parse_count(lexer_);
    if (lexer_.accept(",")) shape.z = parse_count(lexer_);
    return shape;
  }

  void add(Variable variable) {
    const auto [entry, is_new] = outline_.variable_indices.try_emplace(variable.name, outline_.variables.size());
    if (is_new) {
      outline_.variables.push_back(std::move(variable));
    } else if (variable.linkage != Linkage::external) {
      outline_.variables[entry->second] = std::move(variable);
    }
  }

  void add(Function function, Definition definition) {
    const auto [entry, is_new] = outline_.function_indices.try_emplace(function.name, outline_.functions.size());
    if (is_new) {
      outline_.functions.push_back(std::move(function));
      outline_.definitions.push_back(std::move(definition));
    } else if (function.is_defined) {
      outline_.functions[entry->second] = std::move(function);
      outline_.definitions[entry->second] = std::move(definition);
    }
  }

  const std::string& text_;
  Lexer lexer_;
  Outline outline_;
};

}  // namespace

bool Outline::has_dwarf() const { return std::ranges::count(sections, ".debug_info", &SectionText::name) != 0; }

const Variable* Outline::find_variable(std::string_view name) const {
  const auto entry = variable_indices.find(name);
  return entry == variable_indices.end() ? nullptr : &variables[entry->second];
}

const Function* Outline::find_function(std::string_view name) const {
  // PTX ISA, ".alias": what an alias names is a definition, so one step is enough.
  const auto alias = aliases.find(name);
  const auto entry = function_indices.find(alias == aliases.end() ? name : alias->second);
  return entry == function_indices.end() ? nullptr : &functions[entry->second];
}

Outline parse_outline(const std::string& text) { return OutlineParser(text).parse(); }

}  // namespace warpsan::ptx
