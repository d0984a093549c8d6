//! Statements as formatted C.

use super::Printer;
use vouch_front::ast::{
    AsmStatement, Block, BlockItem, Expr, For, Label, LabelKind, Stmt, StmtKind,
};

impl Printer<'_> {
    pub fn block(&mut self, block: &Block) {
        self.braced(&block.items, Self::block_item);
    }

    fn block_item(&mut self, item: &BlockItem) {
        match item {
            BlockItem::Declaration(declaration) => self.declaration(declaration),
            BlockItem::Statement(stmt) => self.statement(stmt),
            BlockItem::StaticAssert(assertion) => self.static_assert(assertion),
            BlockItem::Pragma(pragma) => self.pragma(pragma),
            BlockItem::LocalLabels(labels) => {
                self.put("__label__ ");
                self.list(labels, |this, label| this.name(label.name));
                self.put(";");
            }
        }
    }

    /// The statement that another controls, and the word that continues that other. Only a simple
    /// statement goes without braces, so no `else` dangles.
    fn body(&mut self, stmt: &Stmt, next: Option<&str>) {
        use StmtKind::*;
        match &stmt.kind {
            Block(block) => self.block(block),
            If { .. } | Switch { .. } | While { .. } | DoWhile { .. } | For(_) | Labeled { .. } => {
                self.braced(std::slice::from_ref(stmt), Self::statement);
            }
            _ => {
                self.depth += 1;
                self.line();
                self.statement(stmt);
                self.depth -= 1;
                if next.is_some() {
                    self.line();
                }
            }
        }
        if let Some(next) = next {
            self.word(next);
        }
    }

    fn headed(&mut self, keyword: &str, value: &Expr) {
        self.word(keyword);
        self.word("(");
        self.expression(value);
        self.put(")");
    }

    fn simple(&mut self, keyword: &str, value: Option<&Expr>) {
        self.put(keyword);
        if let Some(value) = value {
            self.expression(value);
        }
        self.put(";");
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Empty(attributes) => {
                self.attributes(attributes);
                self.put(";");
            }
            StmtKind::Expr(expr) => self.simple("", Some(expr)),
            StmtKind::Block(block) => self.block(block),
            StmtKind::Labeled { labels, body } => {
                for label in labels {
                    self.label(label);
                }
                self.statement(body);
            }
            StmtKind::If { arms, otherwise } => {
                for (index, arm) in arms.iter().enumerate() {
                    self.headed("if", &arm.condition);
                    self.body(
                        &arm.body,
                        (index + 1 < arms.len() || otherwise.is_some()).then_some("else"),
                    );
                }
                if let Some(otherwise) = otherwise {
                    self.body(otherwise, None);
                }
            }
            StmtKind::Switch { value, body } => {
                self.headed("switch", value);
                self.body(body, None);
            }
            StmtKind::While { condition, body } => {
                self.headed("while", condition);
                self.body(body, None);
            }
            StmtKind::DoWhile { body, condition } => {
                self.put("do");
                self.body(body, Some("while"));
                self.headed("", condition);
                self.put(";");
            }
            StmtKind::For(each) => self.for_statement(each),
            StmtKind::Goto(label) => {
                self.put("goto ");
                self.name(label.name);
                self.put(";");
            }
            StmtKind::ComputedGoto(address) => {
                self.put("goto *(");
                self.expression(address);
                self.put(");");
            }
            StmtKind::Continue => self.put("continue;"),
            StmtKind::Break => self.put("break;"),
            StmtKind::Return(value) => self.simple(
                if value.is_some() { "return " } else { "return" },
                value.as_ref(),
            ),
            StmtKind::Asm(asm) => self.asm_statement(asm),
        }
    }

    fn for_statement(&mut self, each: &For) {
        self.put("for (");
        match &each.init {
            Some(init) => self.block_item(init),
            None => self.put(";"),
        }
        self.simple(
            if each.condition.is_some() { " " } else { "" },
            each.condition.as_ref(),
        );
        if let Some(step) = &each.step {
            self.put(" ");
            self.expression(step);
        }
        self.put(")");
        self.body(&each.body, None);
    }

    fn label(&mut self, label: &Label) {
        if self.text.ends_with(b"    ") {
            self.text.truncate(self.text.len() - 4);
        }
        match &label.kind {
            LabelKind::Named(name, _) => self.name(name.name),
            LabelKind::Default => self.put("default"),
            LabelKind::Case(value) => {
                self.put("case ");
                self.range(value, None);
            }
            LabelKind::CaseRange(first, last) => {
                self.put("case ");
                self.range(first, Some(last));
            }
        }
        self.put(":");
        self.line();
    }

    fn asm_statement(&mut self, asm: &AsmStatement) {
        self.put(if asm.is_volatile {
            "__asm__ volatile("
        } else {
            "__asm__("
        });
        self.string(&asm.template);
        if asm.is_extended {
            for operands in [&asm.outputs, &asm.inputs] {
                self.word(": ");
                self.list(operands, |this, operand| {
                    if let Some(name) = operand.name {
                        this.put("[");
                        this.name(name.name);
                        this.put("] ");
                    }
                    this.string(&operand.constraint);
                    this.headed("", &operand.value);
                });
            }
            if !asm.clobbers.is_empty() {
                self.word(": ");
                self.list(&asm.clobbers, Self::string);
            }
        }
        self.put(");");
    }
}
